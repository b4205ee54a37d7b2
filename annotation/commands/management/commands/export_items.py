import json
from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from labeling.campaigns import find_campaign
from labeling.records import item_records


class Command(ProductCommand):
    help = "Print a campaign's items with their votes, as JSON Lines. Annotators are named."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        for record in item_records(find_campaign(slug)):
            self.stdout.write(json.dumps(record))
