"""Stores many items in short transactions, and shows them only when all are there."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from labeling.errors import Refusal
from labeling.models import Batch, Campaign, Item

_ABANDONED_AFTER = timedelta(seconds=30)


@contextmanager
def new_batch(campaign: Campaign, name: str) -> Iterator[Batch]:
    """A batch whose items appear when the block ends, and are removed if it fails."""
    for abandoned in campaign.batches.filter(whole=False, touched_at__lt=timezone.now() - _ABANDONED_AFTER):
        _discard(abandoned)
    try:
        with transaction.atomic():
            batch = campaign.batches.create(name=name[:255])
    except IntegrityError:
        raise Refusal("Another import into this campaign is running. Try again when it has ended.") from None
    try:
        yield batch
        with transaction.atomic():
            batch.whole = True
            batch.save(update_fields=["whole"])
            campaign.imported_through = batch.pk
            campaign.save(update_fields=["imported_through"])
    except BaseException:
        _discard(batch)
        raise


@transaction.atomic
def add_items(batch: Batch, items: Iterable[Item]) -> None:
    """Store one chunk of items, whose keys the caller has found to be new."""
    batch.touched_at = timezone.now()
    batch.save(update_fields=["touched_at"])
    items = list(items)
    for item in items:
        item.campaign_id, item.batch_id, item.position = batch.campaign_id, batch.pk, random.getrandbits(31)
    Item.objects.bulk_create(items)


def _discard(batch: Batch) -> None:
    while chunk := list(batch.items.values_list("pk", flat=True)[:500]):
        Item.objects.filter(pk__in=chunk).delete()
    batch.delete()
