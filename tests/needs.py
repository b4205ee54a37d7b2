"""What a test may lack on a developer's machine, and never in CI."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest


def lacking(reason):
    (pytest.fail if os.environ.get("TRUELABEL_TEST_EVERYTHING") else pytest.skip)(reason)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} is not installed")


def module(name):
    return find_spec(name) or lacking(f"{name} is not installed")


def public_data():
    folder = os.environ.get("TRUELABEL_TEST_DATA")
    return Path(folder).resolve() if folder else lacking("TRUELABEL_TEST_DATA does not name the public data")
