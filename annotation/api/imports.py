from dataclasses import fields
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import COSTLY, LARGEST_ID, CampaignView
from annotation.api.jobs import JobSerializer, accepted
from annotation.jobs.work.imports import queue_import, store_upload
from labeling.importing.sampling import LENGTH_UNITS, Sampling
from labeling.reading import Options
from labeling.reading.options import FORMATS, QUOTES


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=200, trim_whitespace=False, help_text=help_text)


def _count(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=0, max_value=LARGEST_ID, help_text=help_text)


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    holds = serializers.ChoiceField(["items", "votes", "controls"], default="items")
    dry_run = serializers.BooleanField(default=False, help_text="Report what would be added, and store nothing.")

    encoding = _text("Such as cp1252. This and the next options are read off the file unless given.")
    format = serializers.ChoiceField(FORMATS, required=False)
    separator = _text("One character, or tab, comma, semicolon or pipe.")
    quotes = serializers.ChoiceField(QUOTES, required=False, help_text="Whether quotes wrap cells, or are text.")
    header_line = _count("Counted from 1; 0 for no header.")
    sheet = _text("Of a workbook.")
    id_column = _text("A name in the header, a number counted from 1, or none. So are the other columns.")
    text_column = _text("")
    label_column = _text("The source label, the vote, or a control item's answer.")
    item_column = _text("For votes.")
    annotator_column = _text("For votes.")
    markers_column = _text("For votes.")

    per_source = _count("Draw this many items for each source label.")
    min_length = _count("Leave shorter texts out.")
    max_length = _count("Leave longer texts out.")
    length_in = serializers.ChoiceField(LENGTH_UNITS, required=False)
    seed = _count("Of the draw.")
    skip_other_labels = serializers.BooleanField(default=False, help_text="Leave out rows of other languages.")


def _part(kind: Any, given: dict[str, Any]) -> Any:
    return kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})


@extend_schema(tags=["Items"])
class Upload(CampaignView):
    throttle_classes = COSTLY
    parser_classes = [MultiPartParser]

    @extend_schema(operation_id="import_file", request=UploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Import items, votes or control items. The job's result has `added`, `skipped` and a `message`."""
        given = self.valid(UploadSerializer)
        columns = {name.removesuffix("_column"): value for name, value in given.items() if name.endswith("_column")}
        how = {"options": _part(Options, given | {"columns": columns}), "sampling": _part(Sampling, given)}
        file = store_upload(given["file"])
        return accepted(
            queue_import(self.campaign, file, holds=given["holds"], dry_run=given["dry_run"], by=self.user, **how)
        )


urlpatterns = [path("campaigns/<slug:slug>/imports/", Upload.as_view(), name="api-upload")]
