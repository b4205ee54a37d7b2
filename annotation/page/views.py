from django.http import HttpResponse
from django.shortcuts import render

from annotation.accounts.access import UserRequest, requires
from annotation.accounts.models import Role
from labeling.models import Campaign


@requires(Role.ANNOTATOR)
def label(request: UserRequest, campaign: Campaign) -> HttpResponse:
    choices = [(variety, campaign.names.get(variety, variety)) for variety in campaign.varieties]
    choices.append((campaign.common, "Both or neither"))
    return render(request, "page/label.html", {"campaign": campaign, "choices": choices})
