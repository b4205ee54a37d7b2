from typing import Any

from rest_framework import views
from rest_framework.exceptions import ParseError
from rest_framework.response import Response

from labeling.errors import Refusal


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    """A refusal from a lower layer is a 400 with its message as `detail`."""
    if isinstance(error, Refusal):
        error = ParseError(str(error))
    elif isinstance(error, RecursionError):
        error = ParseError("The JSON is nested too deeply.")
    return views.exception_handler(error, context)
