from django.urls import include, path

from annotation.crowd.links import console, views

_console = [
    path("", console.invite, name="invitations"),
    path("<int:invitation_id>/", console.guests, name="guests"),
    path("<int:invitation_id>/revoke/", console.revoke, name="revoke-invitation"),
    path("guests/<int:guest_id>/link/", console.replace_own_link, name="replace-own-link"),
]

urlpatterns = [
    path("join/<str:secret>/", views.invitation, name="invitation"),
    path("back/<str:secret>/", views.come_back, name="come-back"),
    path("label/<slug:slug>/way-back/", views.way_back, name="way-back"),
    path("campaigns/<slug:slug>/crowd/links/", include(_console)),
]
