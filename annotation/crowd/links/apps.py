from importlib import import_module

from django.apps import AppConfig


class LinksConfig(AppConfig):
    name = "annotation.crowd.links"

    def ready(self) -> None:
        # For its receiver of `erasing`.
        import_module(f"{self.name}.invitations")
