from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from annotation.site.processes import end_with_parent


class Command(ProductCommand):
    help = "Run a Celery worker for all queues, with the schedule of periodic tasks."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--child", action="store_true", help=SUPPRESS)

    def handle(self, *, child: bool, **options: Any) -> None:
        from celery.beat import EmbeddedService

        from annotation.site.celery import PERIODIC, SHORT, TRAINING, app

        if child:
            end_with_parent()
        app.loader.import_default_modules()
        EmbeddedService(app, thread=True, scheduler_cls="celery.beat:Scheduler").start()  # type: ignore[union-attr]
        # Threads are enough: each only watches over the process that does a job.
        app.Worker(
            pool="threads", concurrency=8, queues=[PERIODIC, SHORT, TRAINING], quiet=True, loglevel="WARNING"
        ).start()
