"""Each module of the console lists its own routes, beside its views."""

import pkgutil
from importlib import import_module

from annotation import console

urlpatterns = [
    route
    for module in pkgutil.iter_modules(console.__path__, f"{console.__name__}.")
    if module.name != __name__
    for route in getattr(import_module(module.name), "urlpatterns", [])
]
