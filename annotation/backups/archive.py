"""The backup file: a zip of `manifest.json`, `tables/`, `files/` and `secret`."""

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from annotation.backups import tables
from labeling.errors import Refusal
from labeling.snapshots import snapshot

FORMAT = 1


def back_up(path: Path) -> str:
    """Write a backup, while the study runs, and return the checksum of its tables."""
    if path.exists():
        raise Refusal(f"{path} exists. Give the backup a new name.")
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        # It holds people's names and the site's secret.
        (draft := Path(scratch, "backup")).touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            checksums = _write(archive)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    return _overall(checksums)


def _write(archive: zipfile.ZipFile) -> dict[str, str]:
    checksums = {}
    with snapshot():
        migrations = sorted(_applied())
        for model in tables.models_after(migrations):
            with archive.open(f"tables/{model._meta.label}.jsonl", "w", force_zip64=True) as member:
                checksums[model._meta.label] = tables.checksum(_copied(tables.dump(model), member))
    # A file is stored before the row that names it, so listing them now finds all that the tables need.
    for name in _stored_files(""):
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as file,
            archive.open(f"files/{name}", "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(file, member)
    if (secret := settings.HOME / "secret").exists():
        archive.write(secret, "secret")
    manifest = {"format": FORMAT, "version": version("truelabel"), "migrations": migrations, "tables": checksums}
    archive.writestr("manifest.json", json.dumps(manifest, indent=1))
    return checksums


def restore(path: Path) -> str:
    """Fill an empty database from a backup, check it against the backup's checksums, and return their sum."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if archive.testzip():
                raise zipfile.BadZipFile
            _read(archive, manifest)
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise Refusal(f"{path} is not a whole truelabel backup.") from None
    call_command("migrate", verbosity=0, skip_checks=True)
    return _overall(manifest["tables"])


def _read(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    migrations = [(app, name) for app, name in manifest["migrations"]]
    _prepare_database(migrations, manifest)
    for name in archive.namelist():
        if name.startswith("files/"):
            with archive.open(name) as member:
                default_storage.save(name.removeprefix("files/"), File(member))

    models = tables.models_after(migrations)
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            with archive.open(f"tables/{model._meta.label}.jsonl") as member:
                tables.load(model, member)
            if tables.checksum(tables.dump(model)) != manifest["tables"][model._meta.label]:
                raise Refusal(f"The table {model._meta.label} does not match its checksum. Nothing was restored.")
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    if "secret" in archive.namelist():
        (secret := settings.HOME / "secret").touch(0o600)
        secret.write_bytes(archive.read("secret"))


def _prepare_database(migrations: list[tables.Migration], manifest: dict[str, Any]) -> None:
    """Give an empty database the tables that the backup was taken from."""
    executor, applied = MigrationExecutor(connection), _applied()
    if manifest["format"] > FORMAT or not set(migrations) <= executor.loader.graph.nodes.keys():
        raise Refusal(f"This backup is from a later truelabel ({manifest['version']}). Upgrade, then restore it.")
    if not applied <= set(migrations) or any(model._base_manager.exists() for model in tables.models_after(applied)):
        raise Refusal("This database is in use. Restore into a new TRUELABEL_HOME, or a new PostgreSQL database.")
    wanted = dict.fromkeys(step for target in migrations for step in executor.loader.graph.forwards_plan(target))
    executor.migrate(migrations, [(executor.loader.graph.nodes[step], False) for step in wanted if step not in applied])


def _applied() -> set[tables.Migration]:
    return set(MigrationLoader(connection).applied_migrations)


def _copied(lines: Iterable[bytes], target: IO[bytes]) -> Iterator[bytes]:
    for line in lines:
        target.write(line)
        yield line


def _stored_files(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in files)
    for name in folders:
        if not name.startswith("."):
            yield from _stored_files(f"{folder}{name}/")


def _overall(checksums: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(checksums, sort_keys=True).encode()).hexdigest()
