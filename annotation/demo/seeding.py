import random
import re
from collections.abc import Iterator
from importlib.resources import files

from django.db import transaction

from labeling import rule
from labeling.annotators import enrol
from labeling.campaigns import create_campaign
from labeling.importing.batches import add_items, new_batch
from labeling.models import Campaign, Item
from labeling.spans import parse_markers
from labeling.voting import Ballot, record_votes

_ACCURACIES = (0.95, 0.92, 0.9, 0.88, 0.85, 0.8, 0.45)
_ONE_SHORT_EVERY = 6


@transaction.atomic
def seed_demo() -> None:
    """Add the demo campaign, unless it is there. Every open item is one vote short of a decision."""
    if Campaign.objects.filter(slug="demo").exists():
        return
    chance = random.Random(7)
    campaign = create_campaign(
        "demo",
        ["EN-GB", "EN-US"],
        "EN",
        title="Demo: model-written sentences, simulated votes",
        simulated=True,
    )
    crowd = {enrol(campaign, f"simulated-{n}", "simulated").pk: share for n, share in enumerate(_ACCURACIES, 1)}
    lines = files(__package__).joinpath("sentences.txt").read_text("utf-8").splitlines()
    sentences = [line.split(" ", 1) for line in lines if not line.startswith("#")]
    items = [
        Item(
            key=f"demo-{number}",
            text=re.sub(r"[][]", "", bracketed),
            source=truth
            if truth in campaign.varieties and chance.random() < 0.9
            else chance.choice(campaign.varieties),
        )
        for number, (truth, bracketed) in enumerate(sentences, 1)
    ]
    with new_batch(campaign, "Model-written sentences") as batch:
        add_items(batch, items)

    ballots: list[Ballot] = []
    for number, (item, (truth, bracketed)) in enumerate(zip(items, sentences, strict=True)):
        cast = list(_simulate(campaign, item, truth, re.findall(r"\[(.*?)]", bracketed), crowd, chance))
        ballots += cast if number % _ONE_SHORT_EVERY else cast[:-1]
    record_votes(campaign, ballots)


def _simulate(
    campaign: Campaign,
    item: Item,
    truth: str,
    words: list[str],
    crowd: dict[int, float],
    chance: random.Random,
) -> Iterator[Ballot]:
    """Votes on one item, for as long as the rule asks for them."""
    labels: list[str] = []
    for annotator in chance.sample(list(crowd), len(crowd)):
        if rule.decide(labels, item.source).state != rule.State.OPEN:
            return
        labels.append(truth if chance.random() < crowd[annotator] else chance.choice(campaign.language.labels))
        marked = [word for word in words if labels[-1] == truth and chance.random() < 0.8]
        yield Ballot(item.pk, annotator, labels[-1], parse_markers(item.text, marked), round(chance.uniform(4, 16), 1))
