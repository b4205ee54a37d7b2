"""Inserts rows without making model instances, which cost several times what the database does."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model
from django.db.models.expressions import RawSQL

# A row changes a page in each of two indexes. A checkpoint writes a page once, however many chunks changed it.
_CHUNKS_PER_CHECKPOINT = 8
# What choosing the next item reads. Analysing the texts too would take a core from annotators for a second.
_QUEUE_COLUMNS = "campaign_id, batch_id, position, open_places, escalated_at, wanted_native"


def constant_values(blank: Model, given: Collection[str]) -> dict[str, object]:
    """What the database would get for each field of `blank`, other than its id and the `given` ones."""
    return {
        field.name: field.get_db_prep_save(field.pre_save(blank, True), connection)
        for field in blank._meta.concrete_fields
        if not field.primary_key and field.name not in given
    }


def insert_rows(model: type[Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    quote = connection.ops.quote_name
    columns = {field.name: str(field.column) for field in model._meta.concrete_fields}
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(columns[name]) for name in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            # The pages that one chunk changes overflow SQLite's 2 MB, and would be written and read back halfway.
            cursor.execute("PRAGMA cache_size=-64000")
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", rows)


def among(values: Sequence[str]) -> RawSQL:
    """For an `__in` lookup, which would otherwise spend longer on preparing each value than on finding it."""
    return RawSQL(", ".join(["%s"] * len(values)), values)


def look_after_items(chunks: int) -> None:
    """Keep the database quick for annotators, when that many chunks have gone into the table of items."""
    if connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite" and chunks % _CHUNKS_PER_CHECKPOINT == 0:
            # Or the log grows so long that a voter's commit must move it into the database.
            # It starts over only if none of it is left, so the second pass takes the votes cast during the first.
            for _ in range(2):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        elif connection.vendor == "postgresql" and chunks > 1 and chunks.bit_count() == 1:
            # At each doubling. This drops the plans that were kept while the table was small enough to scan.
            cursor.execute(f"ANALYZE (SKIP_LOCKED) labeling_item ({_QUEUE_COLUMNS})")
