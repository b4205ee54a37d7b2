"""Each module of the API lists its own routes, beside its views."""

import pkgutil
from importlib import import_module

from django.urls import include, path

from annotation import api
from annotation.api import annotating, schema

_names = [module.name for module in pkgutil.iter_modules(api.__path__, f"{api.__name__}.")]
# The annotator's routes are tried first, since nearly every request is for one of them.
_names.sort(key=lambda name: name != annotating.__name__)
_routes = [route for name in _names if name != __name__ for route in getattr(import_module(name), "urlpatterns", [])]

urlpatterns = [
    path("v1/", include(_routes)),
    path("schema/", schema.SchemaView.as_view(), name="api-schema"),
    path("docs/", schema.browsable_page, name="api-docs"),
]
