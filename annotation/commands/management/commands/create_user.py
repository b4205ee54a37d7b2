from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.accounts.credentials import issue_link, issue_token
from annotation.accounts.models import Role
from annotation.accounts.users import grant
from annotation.commands.base import ProductCommand
from labeling.campaigns import find_campaign


class Command(ProductCommand):
    help = "Make a user, or give one a role, and print a new API token and a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=[role.name.lower() for role in Role])
        parser.add_argument("--campaign", metavar="SLUG", help="without it, the role holds on the whole site")
        parser.add_argument("--json", action="store_true")

    def handle(self, *, name: str, role: str, campaign: str | None, **options: Any) -> None:
        user = grant(name, Role[role.upper()], find_campaign(campaign) if campaign else None)
        self.report({"token": issue_token(user), "link": settings.PUBLIC_URL + issue_link(user)}, options["json"])
