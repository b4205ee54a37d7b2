from importlib import import_module

from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "annotation.crowd.studies"

    def ready(self) -> None:
        # For its receiver of `erasing`.
        import_module(f"{self.name}.sessions")
