"""Child processes that cannot outlive their parent, even one that is killed."""

import os
import subprocess
import sys
import threading


def start_command(*arguments: str) -> subprocess.Popen[bytes]:
    """Run a truelabel command. `-P` keeps a user's own `ml.py` from shadowing the package."""
    command = [sys.executable, "-P", "-m", "annotation", *arguments]
    # A group keeps Ctrl-C from it. So would a session, but Linux shares cores by session, and `nice` would do nothing.
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)


class KeptRunning:
    """A command that is started again whenever it ends."""

    def __init__(self, *arguments: str) -> None:
        self._arguments = arguments
        self._child = start_command(*arguments)

    def revive(self) -> None:
        if self._child.poll() is not None:
            self._child = start_command(*self._arguments)

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()


def end_with_parent() -> None:
    """Exit when standard input closes, as it does when the process that called `start_command` ends."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
