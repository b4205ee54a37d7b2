from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from annotation.site.server import Server, listen


class Command(ProductCommand):
    help = "Serve the site and nothing else, for a deployment whose workers run apart."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        Server(listen(host, port)).run()
