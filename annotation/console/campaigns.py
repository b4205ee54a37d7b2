from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.accounts.access import UserRequest, campaigns_for, releases_for, requires, role_of
from annotation.accounts.models import Role
from annotation.console.forms import refusals_on
from labeling.campaigns import create_campaign
from labeling.presets import PRESETS


@login_required
def home(request: UserRequest) -> HttpResponse:
    campaigns = list(campaigns_for(request.user, Role.ANNOTATOR))
    studied = list(campaigns_for(request.user, Role.RESEARCHER))
    site_role = role_of(request.user)
    researcher = bool(studied) or site_role >= Role.RESEARCHER
    if len(campaigns) == 1 and not researcher:
        return redirect("label", campaigns[0].slug)
    context = {
        "campaigns": campaigns,
        "studied": studied,
        "researcher": researcher,
        "site_admin": site_role == Role.ADMIN,
        "releases": releases_for(request.user),
    }
    return render(request, "console/home.html", context)


class CampaignForm(forms.Form):
    title = forms.CharField(max_length=200)
    slug = forms.SlugField(max_length=50, label="Short name", help_text="For addresses and commands.")
    preset = forms.ChoiceField(
        label="Labels",
        required=False,
        choices=[*((name, preset.title) for name, preset in PRESETS.items()), ("", "My own, below")],
        initial="english",
    )
    varieties = forms.CharField(required=False, help_text="Two or more, such as: FR-FR FR-CA")
    common = forms.CharField(required=False, label="Common label", help_text="For both or neither, such as: FR")


@requires(Role.ADMIN)
def new_campaign(request: UserRequest) -> HttpResponse:
    form = CampaignForm(request.POST or None)
    if form.is_valid():
        data = form.cleaned_data
        varieties, common = data["varieties"].replace(",", " ").split(), data["common"]
        if not varieties and (preset := PRESETS.get(data["preset"])):
            varieties, common = list(preset.names), common or preset.common
        with refusals_on(form):
            return redirect("upload", create_campaign(data["slug"], varieties, common, title=data["title"]).slug)
    return render(request, "site/form.html", {"form": form, "title": "New campaign", "action": "Make campaign"})


urlpatterns = [path("", home, name="home"), path("new/campaign/", new_campaign, name="new-campaign")]
