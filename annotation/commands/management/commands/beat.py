from typing import Any

from annotation.commands.base import ProductCommand
from annotation.jobs import workers


class Command(ProductCommand):
    help = "Send the periodic tasks to Redis. A deployment runs one of these."
    migrates = False

    def handle(self, **options: Any) -> None:
        workers.run_beat()
