from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation.accounts.access import UserRequest, requires
from annotation.accounts.models import Role
from labeling.models import Campaign
from labeling.status import funnel, headline_alpha, shortage


@requires(Role.RESEARCHER)
def dashboard(request: UserRequest, campaign: Campaign) -> HttpResponse:
    counts = funnel(campaign)
    context = {
        "campaign": campaign,
        "funnel": counts,
        "labels": [(label, counts.labels[label]) for label in campaign.language.labels],
        "alpha": headline_alpha(campaign),
        "shortage": shortage(campaign),
    }
    return render(request, "console/dashboard.html", context)


urlpatterns = [path("campaigns/<slug:slug>/", dashboard, name="dashboard")]
