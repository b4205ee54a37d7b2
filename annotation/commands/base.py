import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from tqdm import tqdm

from labeling.errors import Refusal
from labeling.progress import Progress


def migrate() -> None:
    """Bring the database up to date. The lock lets several commands start together in an empty folder."""
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


class ProductCommand(BaseCommand):
    """Needs no set-up step before it, and fails with one clear message."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
        "--verbosity",
        "--version",
    }
    migrates = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates:
                migrate()
            return super().execute(*args, **options)
        except BrokenPipeError:
            raise SystemExit(141) from None
        except (Refusal, OSError, DatabaseError) as error:
            raise CommandError(error) from error

    def report(self, result: dict[str, Any], as_json: bool) -> None:
        """Print a result for a program, or as an indented list for a person."""
        self.stdout.write(json.dumps(result) if as_json else "\n".join(_lines(result)))

    def note(self, message: str) -> None:
        self.stderr.write(message, style_func=self.style.WARNING)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Drawn on standard error, when that is a terminal."""
    layout = "{desc} {percentage:3.0f}% {bar} {remaining}"
    with tqdm(desc=title, total=1.0, bar_format=layout, leave=False, disable=None) as bar:

        def show(fraction: float) -> None:
            bar.update(fraction - bar.n)

        yield show


def _lines(result: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in result.items():
        if isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        elif value is not None:
            yield f"{indent}{key}: {round(value, 4) if isinstance(value, float) else value}"
