from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from labeling.releases.exporting import TRACKS
from labeling.releases.formats import FORMATS
from labeling.releases.publishing import publish_release
from labeling.releases.store import find_release


class Command(ProductCommand):
    help = "Upload a release's files to S3 or a compatible store, with the credentials that boto3 finds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("destination", help="s3://BUCKET or s3://BUCKET/FOLDER")
        parser.add_argument("--format", default="dsl-tl", choices=list(FORMATS))
        parser.add_argument("--track", type=int, default=1, choices=TRACKS, help="2 leaves the common label out")
        parser.add_argument("--endpoint", default="", metavar="URL", help="of a store other than Amazon's")

    def handle(self, *, name: str, destination: str, format: str, track: int, endpoint: str, **options: Any) -> None:
        release = find_release(name)
        with progress_bar("Publishing") as progress:
            addresses = publish_release(release, destination, format, track, endpoint=endpoint, progress=progress)
        self.stdout.write("\n".join(addresses))
