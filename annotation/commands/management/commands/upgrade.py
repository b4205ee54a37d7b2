from typing import Any

from annotation.commands.base import ProductCommand


class Command(ProductCommand):
    help = "Back the database up and migrate it, if it needs that. Most other commands begin by doing so."

    def handle(self, **options: Any) -> None:
        self.stdout.write("The database is up to date.")
