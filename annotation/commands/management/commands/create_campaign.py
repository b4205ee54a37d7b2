from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from labeling.campaigns import create_campaign
from labeling.errors import Refusal
from labeling.presets import PRESETS


class Command(ProductCommand):
    help = "Make a campaign, from a preset or from your own labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        labels = parser.add_mutually_exclusive_group(required=True)
        labels.add_argument("--varieties", nargs="+", metavar="LABEL")
        labels.add_argument("--preset", choices=list(PRESETS))
        parser.add_argument("--common", metavar="LABEL", help="the label for both or neither")
        parser.add_argument("--policy", default="paper", help="how votes become gold labels")
        parser.add_argument("--title")

    def handle(self, *, slug: str, varieties: list[str], common: str, preset: str, **options: Any) -> None:
        if preset:
            varieties, common = list(PRESETS[preset].names), common or PRESETS[preset].common
        if not common:
            raise Refusal("Name the label for both or neither with --common.")
        campaign = create_campaign(slug, varieties, common, policy=options["policy"], title=options["title"] or slug)
        self.stdout.write(f"Made campaign {slug}, with the labels {', '.join(campaign.language.labels)}.")
