"""A campaign's items with their votes, as plain data, in constant memory."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from labeling.models import Campaign, Item, Marker, Vote

Record = dict[str, Any]


def item_records(
    campaign: Campaign, items: QuerySet[Item] | None = None, *, pseudonymous: bool = False
) -> Iterator[Record]:
    """Each of `items` (by default all) in order of import, with its standing votes in order of arrival."""
    items = Item.objects.of(campaign) if items is None else items
    names = dict(campaign.annotators.values_list("pk", "pseudonym" if pseudonymous else "name"))
    rows = items.order_by("pk").values_list(
        "pk", "key", "text", "source", "state", "label", "reason", "round", "metadata", "last_counted_vote"
    )
    last = 0
    while page := list(rows.filter(pk__gt=last)[:2000]):
        first, last = page[0][0], page[-1][0]
        markers = defaultdict(list)
        on_page = Marker.objects.filter(vote__item__id__range=(first, last)).order_by("pk")
        for marker in on_page.values("vote", "text", "start", "end", "entity"):
            markers[marker.pop("vote")].append(marker)  # type: ignore[misc]
        votes: dict[int, list[Any]] = defaultdict(list)
        standing = Vote.objects.filter(item__id__range=(first, last)).standing()
        for item, *vote in standing.values_list("item", "pk", "annotator", "label"):
            votes[item].append(vote)
        for pk, key, text, source, state, label, reason, round_, metadata, last_counted in page:
            yield {
                "id": key,
                "text": text,
                "source": source or None,
                "state": state,
                "label": label or None,
                "reason": reason,
                "round": round_,
                "metadata": metadata,
                "votes": [
                    {
                        "annotator": names.get(annotator),
                        "label": voted,
                        "markers": markers.get(vote_pk, []),
                        "counted": vote_pk <= last_counted,
                    }
                    for vote_pk, annotator, voted in votes[pk]
                ],
            }
