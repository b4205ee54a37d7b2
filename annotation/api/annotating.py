"""The annotator's calls. They never reveal an item's source, id or votes, or that it is a control item."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers, status
from rest_framework.decorators import api_view
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.access import role_of
from labeling.annotators import enrol_user
from labeling.leases import next_lease
from labeling.models import Campaign, Lease
from labeling.voting import submit_vote


class AnswerSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    markers = serializers.ListField(child=serializers.DictField(), default=list)


def _shown(lease: Lease | None) -> dict[str, Any] | None:
    return {"lease": lease.pk, "text": lease.item.text} if lease else None


def _member(request: Request, campaign: Campaign) -> User:
    user = cast(User, request.user)
    if not role_of(user, campaign):
        raise PermissionDenied("You are not part of this campaign.")
    return user


@api_view(["POST"])
def next_item(request: Request, slug: str) -> Response:
    campaign = get_object_or_404(Campaign, slug=slug)
    lease = next_lease(enrol_user(campaign, _member(request, campaign)))
    return Response(_shown(lease), status.HTTP_200_OK if lease else status.HTTP_204_NO_CONTENT)


@api_view(["POST"])
def vote(request: Request, lease_id: int) -> Response:
    leases = Lease.objects.select_related("item", "annotator__campaign")
    lease = get_object_or_404(leases, pk=lease_id, annotator__user=request.user)
    _member(request, lease.annotator.campaign)
    answer = AnswerSerializer(data=request.data)
    answer.is_valid(raise_exception=True)
    with transaction.atomic():
        stored = submit_vote(lease, **answer.validated_data)
        following = next_lease(lease.annotator)
    return Response({"next": _shown(following)}, status.HTTP_201_CREATED if stored else status.HTTP_200_OK)


urlpatterns = [
    path("campaigns/<slug:slug>/next/", next_item, name="api-next"),
    path("leases/<int:lease_id>/vote/", vote, name="api-vote"),
]
