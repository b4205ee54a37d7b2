"""The admin's pages for invitations."""

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import UserRequest, requires
from annotation.accounts.models import Role
from annotation.crowd.addresses import public_url
from annotation.crowd.links import invitations
from annotation.crowd.links.models import Guest
from labeling.models import Campaign


class InvitationForm(forms.Form):
    name = forms.CharField(
        max_length=100, label="Who it is for", help_text="Those who join are named after it, with a number."
    )
    cap = forms.IntegerField(
        min_value=1, max_value=1_000_000, required=False, label="Most people", help_text="Empty for no limit."
    )
    days = forms.IntegerField(
        min_value=1, max_value=3650, required=False, initial=14, label="Days it lasts", help_text="Empty for no end."
    )


@requires(Role.ADMIN)
def invite(request: UserRequest, campaign: Campaign) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), ""
    if form.is_valid():
        form, link = InvitationForm(), public_url(request, invitations.invite(campaign, **form.cleaned_data))
    made = campaign.invitations.annotate(joined=Count("guests")).order_by("-pk")
    context = {"campaign": campaign, "form": form, "link": link, "invitations": made}
    return render(request, "crowd/links/invitations.html", context)


@require_POST
@requires(Role.ADMIN)
def revoke(request: UserRequest, campaign: Campaign, invitation_id: int) -> HttpResponse:
    invitations.revoke(invitation := get_object_or_404(campaign.invitations, pk=invitation_id))
    messages.success(request, f"“{invitation}” lets nobody else in. Those who have joined can carry on.")
    return redirect("invitations", campaign.slug)


@requires(Role.ADMIN)
def guests(request: UserRequest, campaign: Campaign, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(campaign.invitations, pk=invitation_id)
    joined = invitation.guests.select_related("annotator").order_by("pk")
    context = {"campaign": campaign, "invitation": invitation, "guests": joined}
    return render(request, "crowd/links/guests.html", context)


@require_POST
@requires(Role.ADMIN)
def replace_own_link(request: UserRequest, campaign: Campaign, guest_id: int) -> HttpResponse:
    guest = get_object_or_404(Guest, invitation__campaign=campaign, pk=guest_id)
    invitations.replace_own_link(guest)
    link = public_url(request, invitations.own_link(guest))
    return render(request, "crowd/links/own_link.html", {"campaign": campaign, "guest": guest, "link": link})
