"""Child processes that cannot outlive their parent, even one that is killed."""

import os
import subprocess
import sys
import threading


def start_command(*arguments: str) -> subprocess.Popen[bytes]:
    """Run a truelabel command. `-P` keeps a user's own `ml.py` from shadowing the package."""
    command = [sys.executable, "-P", "-m", "annotation", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def end_with_parent() -> None:
    """Exit when standard input closes, as it does when the process that called `start_command` ends."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
