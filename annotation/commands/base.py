import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError
from tqdm import tqdm

from annotation.accounts.audit import record
from annotation.backups.upgrades import upgrade
from labeling.errors import Refusal
from labeling.progress import Progress

# The commands that go into the audit trail, and which of their arguments. None of those is a person's name.
_AUDITED = {
    "create_campaign": ["slug"],
    "create_user": ["role", "campaign"],
    "import_items": ["slug"],
    "import_mturk": ["slug"],
    "import_votes": ["slug"],
    "import_release": ["name"],
    "publish": ["name"],
    "release": ["name"],
}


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
            if self.migrates and (backup := upgrade()):
                self.note(f"The database has been upgraded. As it was before, it is kept in {backup}.")
            super().execute(*args, **options)
            if (name := self.__module__.rpartition(".")[2]) in _AUDITED and not options.get("dry_run"):
                record("command", name, {key: str(options[key]) for key in _AUDITED[name] if options.get(key)})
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
