"""The product's settings, pointed at a scratch folder, and never at a developer's own data or services."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="truelabel-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("TRUELABEL_", "AWS_")) and "_TEST_" not in name]:
    del os.environ[_name]
os.environ.update(
    TRUELABEL_HOME=_home,
    DATABASE_URL=os.environ.get("TRUELABEL_TEST_DATABASE_URL", ""),
    REDIS_URL="",
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_EC2_METADATA_DISABLED="true",
    # Playwright keeps an event loop in the thread in which tests use the ORM.
    DJANGO_ALLOW_ASYNC_UNSAFE="true",
)

from annotation.site.settings import *  # noqa: E402, F403
from annotation.site.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that other threads and a real server can share it.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
