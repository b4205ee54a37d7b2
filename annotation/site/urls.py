from django.urls import include, path

urlpatterns = [
    path("", include("annotation.console.urls")),
    path("", include("annotation.page.urls")),
    path("account/", include("annotation.accounts.urls")),
    path("api/", include("annotation.api.urls")),
]
