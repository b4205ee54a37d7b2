from django.urls import include, path

urlpatterns = [path("v1/", include("annotation.api.annotating"))]
