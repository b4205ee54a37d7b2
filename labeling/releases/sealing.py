"""Makes a release of campaigns' gold labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import IntegrityError, transaction

from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.labels import Language
from labeling.models import Campaign, Item, Release, SplitAssignment
from labeling.models.items import text_digest
from labeling.progress import Progress, unwatched
from labeling.records import Record, item_records
from labeling.releases.entries import Entry
from labeling.releases.splits import DEFAULT_SHARES, assign_splits
from labeling.releases.store import check_name, store_release
from labeling.rule import State
from labeling.status import status


def seal_release(
    name: str,
    campaigns: Sequence[Campaign],
    *,
    seed: int = 0,
    shares: Sequence[int] = DEFAULT_SHARES,
    progress: Progress = unwatched,
) -> Release:
    check_name(name)
    if min(shares) < 0 or sum(shares) != 100:
        raise Refusal("The shares of train, dev and test must add up to 100.")
    campaigns = sorted(set(campaigns), key=lambda campaign: campaign.slug)
    languages = _languages(campaigns)
    gold: list[tuple[str, Record]] = []
    for done, campaign in enumerate(campaigns, 1):
        items = Item.objects.of(campaign).filter(state=State.GOLD)
        gold += ((campaign.common, record) for record in item_records(campaign, items, pseudonymous=True))
        progress(0.8 * done / len(campaigns))
    if not gold:
        raise Refusal("There is no gold label to release yet.")

    splits = _splits([(text_digest(record["text"]), record["label"]) for _, record in gold], shares, seed)
    entries = [_entry(record, common, splits) for common, record in gold]
    facts = [_facts(campaign) for campaign in campaigns]
    release = store_release(name, languages, entries, seed=seed, shares=list(shares), campaigns=facts)
    try:
        with transaction.atomic():
            release.save()
            release.campaigns.set(campaigns)
    except IntegrityError:
        check_name(name)
        raise
    return release


def _languages(campaigns: Sequence[Campaign]) -> list[Language]:
    """One model covers a whole release, so each label must belong to one language."""
    languages = list({frozenset(c.language.labels): c.language for c in campaigns}.values())
    counts = Counter(label for language in languages for label in language.labels)
    if shared := [label for label, count in counts.items() if count > 1]:
        raise Refusal(f"These campaigns use {shared[0]} in different label sets. Release them apart.")
    return languages


def _splits(texts: Sequence[tuple[str, str]], shares: Sequence[int], seed: int) -> dict[str, str]:
    def stored() -> dict[str, str]:
        return dict(SplitAssignment.objects.values_list("digest", "split"))

    known = stored()
    new = assign_splits(texts, known, shares, seed).items() - known.items()
    for chunk in chunks(sorted(new), 2000):
        assignments = (SplitAssignment(digest=digest, split=split) for digest, split in chunk)
        SplitAssignment.objects.bulk_create(assignments, ignore_conflicts=True)
    # Read back, in case a release that is being sealed at the same time placed a text first.
    return stored()


def _entry(record: Record, language: str, splits: Mapping[str, str]) -> Entry:
    votes = [vote for vote in record["votes"] if vote.pop("counted")]
    tally = Counter(vote["label"] for vote in votes)
    for_gold = (marker for vote in votes if vote["label"] == record["label"] for marker in vote["markers"])
    return Entry(
        id=record["id"],
        text=record["text"],
        label=record["label"],
        language=language,
        split=splits[text_digest(record["text"])],
        source=record["source"] or "",
        reason=record["reason"],
        markers=list({tuple(marker.values()): marker for marker in for_gold}.values()),
        votes=votes,
        soft_label={label: count / len(votes) for label, count in sorted(tally.items())},
    )


def _facts(campaign: Campaign) -> dict[str, Any]:
    described = ("slug", "title", "common", "policy", "licence", "simulated")
    return {field: getattr(campaign, field) for field in described} | {"status": status(campaign)}
