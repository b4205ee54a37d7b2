"""Django's SQLite backend, with writers that queue.

SQLite has a blocked writer sleep and try again, for up to 100 ms at a time, so under load some annotators wait for
seconds while others overtake them. Here writers wait on a file lock, which wakes one as soon as it is free.
"""

import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base


class _WriteLock:
    """Excludes other connections, in this process or another. The kernel frees it if its holder is killed."""

    def __init__(self, database: str) -> None:
        self._gate = Path(f"{database}-gate").open("a")  # noqa: SIM115
        self._lock = Path(f"{database}-lock").open("a")  # noqa: SIM115

    def acquire(self) -> None:
        # The next writer holds the gate while it waits, so an import cannot take the lock twice running.
        fcntl.flock(self._gate, fcntl.LOCK_EX)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        finally:
            fcntl.flock(self._gate, fcntl.LOCK_UN)

    def release(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)

    def close(self) -> None:
        self._gate.close()
        self._lock.close()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._queue_lone_write)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._write_lock = _WriteLock(self.settings_dict["NAME"])
        return super().get_new_connection(conn_params)

    def _queue_lone_write(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self.in_atomic_block or not sql.startswith(("INSERT", "UPDATE", "DELETE")):
            return execute(sql, *args)
        self._write_lock.acquire()
        try:
            return execute(sql, *args)
        finally:
            self._write_lock.release()

    def _start_transaction_under_autocommit(self) -> None:
        self._write_lock.acquire()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._write_lock.release()
            raise

    def _commit(self) -> None:
        # A commit that fails is followed by a rollback, which releases the lock.
        super()._commit()  # type: ignore[misc]
        self._write_lock.release()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._write_lock.release()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._write_lock.close()
