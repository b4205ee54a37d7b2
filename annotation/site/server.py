import signal
import socket
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from annotation.site.processes import KeptRunning
from labeling.errors import Refusal

_PROCESSES = 2


def listen(host: str, port: int) -> list[socket.socket]:
    """A socket for each web process, among which the kernel deals out connections.

    On one shared socket the quicker process accepts nearly all, and keeps them for as long as the annotators stay.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # Sockets that share their port would share it with another truelabel too, so this one does not.
        with socket.create_server((host, port), family=family) as trial:
            address = host, trial.getsockname()[1]
        return [socket.create_server(address, family=family, backlog=2048, reuse_port=True) for _ in range(_PROCESSES)]
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host} port {port}: {error}. Choose another with --port.") from None


def _assign_listener(arbiter: Arbiter, worker: Worker) -> None:
    taken = [other.sockets[0] for other in arbiter.WORKERS.values()]
    worker.sockets = [min(arbiter.LISTENERS, key=taken.count)]


class Server(BaseApplication):
    """Gunicorn, in this process. The site is loaded before the fork, so that its workers share the memory."""

    def __init__(self, listeners: list[socket.socket], **options: Any) -> None:
        self.options = {
            "bind": [f"fd://{listener.detach()}" for listener in listeners],
            "pre_fork": _assign_listener,
            "worker_class": "gthread",
            "workers": len(listeners),
            "threads": 4,
            # Longer than an annotator takes over an item, and than a proxy keeps a connection.
            "keepalive": 75,
            "preload_app": True,
            "graceful_timeout": 5,
            "control_socket_disable": True,
            # Ctrl-C reaches every process. A worker that heeds it, and then the arbiter's word too, can hang.
            "post_worker_init": lambda worker: signal.signal(signal.SIGINT, signal.SIG_IGN),
            "loglevel": "warning",
        } | options
        super().__init__()

    def run(self, beside: KeptRunning | None = None) -> None:
        """Serve until a signal says to stop, and keep a companion process running for as long."""

        class Supervisor(Arbiter):
            def manage_workers(self) -> None:
                super().manage_workers()
                if beside:
                    beside.revive()

        if beside:
            self.cfg.set("on_exit", lambda arbiter: beside.stop())
        Supervisor(self).run()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        get_resolver().check()
        connections.close_all()
        return WSGIHandler()
