from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation.accounts.access import UserRequest, requires, role_of
from annotation.accounts.credentials import issue_link
from annotation.accounts.models import Role
from annotation.accounts.users import grant
from annotation.console.forms import refusals_on
from labeling.models import Campaign


class PersonForm(forms.Form):
    name = forms.CharField(max_length=150)
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)))


@requires(Role.ADMIN)
def people(request: UserRequest, campaign: Campaign) -> HttpResponse:
    form, link = PersonForm(request.POST or None), ""
    if form.is_valid():
        name = form.cleaned_data["name"]
        # A link to an existing account would hand a campaign's admin that account's other roles.
        may_sign_in = role_of(request.user) == Role.ADMIN or not User.objects.filter(username=name).exists()
        with refusals_on(form):
            user = grant(name, form.cleaned_data["role"], campaign)
            form, link = PersonForm(), request.build_absolute_uri(issue_link(user)) if may_sign_in else ""
    grants = campaign.grants.select_related("user").order_by("-role", "user__username")
    return render(request, "console/people.html", {"campaign": campaign, "form": form, "link": link, "grants": grants})


urlpatterns = [path("campaigns/<slug:slug>/people/", people, name="people")]
