from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication


class Server(BaseApplication):
    """Gunicorn, in this process. The site is loaded before the fork, so that its workers share the memory."""

    def __init__(self, **options: Any) -> None:
        self.options = {
            "worker_class": "gthread",
            "workers": 2,
            "threads": 4,
            "preload_app": True,
            "graceful_timeout": 5,
            "control_socket_disable": True,
            "loglevel": "warning",
        } | options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        get_resolver().check()
        connections.close_all()
        return WSGIHandler()
