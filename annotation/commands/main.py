import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.site.settings"
    execute_from_command_line(["truelabel", *sys.argv[1:]])
