from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from annotation.jobs import workers
from annotation.site.celery import QUEUES
from annotation.site.processes import end_with_parent


class Command(ProductCommand):
    help = "Run a Celery worker that takes its work from Redis."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queues", nargs="+", choices=QUEUES, default=QUEUES)
        parser.add_argument("--concurrency", type=int, default=2, help="how many tasks it runs at once")
        parser.add_argument("--beside-up", action="store_true", help=SUPPRESS)

    def handle(self, *, queues: list[str], concurrency: int, beside_up: bool, **options: Any) -> None:
        if beside_up:
            end_with_parent()
            workers.run_all_in_one()
        else:
            workers.run_worker(queues, concurrency)
