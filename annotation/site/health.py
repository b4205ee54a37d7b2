"""Endpoints for load balancers and container health checks."""

from collections.abc import Callable

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse


def health_middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Answers before the host is checked and HTTPS is required, since probes come by address and in plain HTTP."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path == "/health/live/":
            return JsonResponse({"status": "ok"})
        if request.path == "/health/ready/":
            return _ready()
        return get_response(request)

    return middleware


def _ready() -> JsonResponse:
    """Redis is left out on purpose: labelling goes on without it."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database is unreachable"}, status=503)
    return JsonResponse({"status": "ok"})
