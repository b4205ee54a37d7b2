from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from annotation.accounts.credentials import issue_link
from annotation.accounts.models import Role
from annotation.accounts.users import grant
from annotation.commands.base import ProductCommand
from annotation.demo.seeding import seed_demo
from annotation.site.processes import KeptRunning
from annotation.site.server import Server, listen


class Command(ProductCommand):
    help = "Serve the site, with a worker beside it, and print an admin's one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a campaign with simulated votes")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, demo: bool, host: str, port: int, **options: Any) -> None:
        listeners = listen(host, port)
        if demo:
            seed_demo()
        everywhere = host in ("0.0.0.0", "::")
        name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append("*" if everywhere and not settings.PUBLIC_URL else name)
        address = settings.PUBLIC_URL or f"http://{name}:{listeners[0].getsockname()[1]}"
        link = address + issue_link(_admin())

        def announce(arbiter: object) -> None:
            self.stdout.write(f"truelabel is at {address}, with its data in {settings.HOME}. Ctrl-C stops it.")
            self.stdout.write(f"Sign in as admin (the link works once): {link}")
            self.stdout.flush()

        Server(listeners, when_ready=announce).run(beside=KeptRunning("worker", "--beside-up"))


def _admin() -> User:
    admins = User.objects.filter(is_active=True, grants__campaign=None, grants__role=Role.ADMIN)
    return admins.order_by("pk").first() or grant("admin", Role.ADMIN)
