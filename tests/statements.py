from contextlib import contextmanager

from django.db import connection


@contextmanager
def statements():
    """The SQL that runs inside. Django's own query log lacks the text of a prepared statement."""
    seen = []

    def record(execute, sql, *rest):
        seen.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(record):
        yield seen
