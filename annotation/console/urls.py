from django.urls import include, path

urlpatterns = [
    path("", include(f"annotation.console.{subject}"))
    for subject in ("campaigns", "dashboard", "imports", "jobs", "people", "releases")
]
