"""A campaign's items with their votes, as plain data, a page at a time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from labeling.chunks import chunks
from labeling.models import Campaign, Item, Marker, Vote

Record = dict[str, Any]

_PAGE = 2000
_COLUMNS = ("pk", "key", "text", "source", "state", "label", "reason", "round", "last_counted_vote")


def item_records(
    campaign: Campaign, items: QuerySet[Item] | None = None, *, pseudonymous: bool = False
) -> Iterator[Record]:
    """Each of `items` (by default all) in order of import, with its standing votes in order of arrival."""
    items = Item.objects.of(campaign) if items is None else items
    names: dict[int, str] = {}
    # The ids are listed once. Asked for page by page, the database would sort the campaign anew each time.
    for ids in chunks(items.order_by("pk").values_list("pk", flat=True), _PAGE):
        span, wanted = (ids[0], ids[-1]), set(ids)
        # Django's own decoding of JSON would take a third of the time of an export.
        page = list(Item.objects.filter(id__range=span).order_by("pk").values_list(*_COLUMNS, _text("metadata")))
        votes = _votes(span)
        if any(annotator not in names for cast in votes.values() for _, annotator, _ in cast):
            names = dict(campaign.annotators.values_list("pk", "pseudonym" if pseudonymous else "name"))
        markers = _markers(span)
        for pk, key, text, source, state, label, reason, round_, last_counted, metadata in page:
            if pk in wanted:
                yield {
                    "id": key,
                    "text": text,
                    "source": source or None,
                    "state": state,
                    "label": label or None,
                    "reason": reason,
                    "round": round_,
                    "metadata": msgspec.json.decode(metadata),
                    "votes": [
                        {
                            "annotator": names.get(annotator),
                            "label": voted,
                            "markers": markers.get(vote, []),
                            "counted": vote <= last_counted,
                        }
                        for vote, annotator, voted in votes[pk]
                    ],
                }


def record_lines(campaign: Campaign, *, pseudonymous: bool = False) -> Iterator[bytes]:
    """The campaign's records as JSON Lines, in pieces of many whole lines."""
    encoder = msgspec.json.Encoder()
    return map(encoder.encode_lines, chunks(item_records(campaign, pseudonymous=pseudonymous), 200))


def _text(field: str) -> Cast:
    return Cast(field, TextField())


def _votes(span: tuple[int, int]) -> dict[int, list[tuple[int, int, str]]]:
    votes = defaultdict(list)
    standing = Vote.objects.filter(item__id__range=span).standing()
    for item, pk, annotator, label in standing.values_list("item", "pk", "annotator", "label"):
        votes[item].append((pk, annotator, label))
    return votes


def _markers(span: tuple[int, int]) -> dict[int, list[Record]]:
    markers = defaultdict(list)
    marked = Marker.objects.filter(vote__item__id__range=span).order_by("pk")
    for vote, text, start, end, entity in marked.values_list("vote", "text", "start", "end", "entity"):
        markers[vote].append({"text": text, "start": start, "end": end, "entity": entity})
    return markers
