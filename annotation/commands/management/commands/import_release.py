from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from labeling.releases.published import import_release


class Command(ProductCommand):
    help = "Take a published corpus in as a release, with its own splits."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("path", help="a folder, a zip file or the URL of one")

    def handle(self, *, name: str, path: str, **options: Any) -> None:
        release = import_release(name, path)
        for warning in release.manifest["warnings"]:
            self.note(f"Warning: {warning}")
        self.report({"release": name, "checksum": release.checksum, **release.sizes}, as_json=False)
