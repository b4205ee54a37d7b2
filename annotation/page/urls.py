from django.urls import path

from annotation.page import views

urlpatterns = [path("label/<slug:slug>/", views.label, name="label")]
