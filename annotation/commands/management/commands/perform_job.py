import os
from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand
from annotation.jobs.execution import perform
from annotation.site.processes import end_with_parent


class Command(ProductCommand):
    help = "Internal: the process in which a worker has one job done."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", type=int)
        parser.add_argument("attempt", type=int)

    def handle(self, *, job: int, attempt: int, **options: Any) -> None:
        end_with_parent()
        # Annotators are waiting on the same cores.
        os.nice(19)
        perform(job, attempt)
