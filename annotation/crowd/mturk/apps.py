from importlib import import_module

from django.apps import AppConfig


class MTurkConfig(AppConfig):
    name = "annotation.crowd.mturk"

    def ready(self) -> None:
        # For its receiver of `erasing`.
        import_module("annotation.crowd.mturk.assignments")
