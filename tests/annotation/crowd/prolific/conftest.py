import pytest
from django.utils import timezone

from annotation.crowd.prolific import tasks
from annotation.crowd.prolific.models import Study
from labeling.models import Campaign
from tests.annotation.crowd.participants import Participant
from tests.fakes.prolific import TOKEN, FakeProlific
from tests.studies import add_items

CONSOLE = "/campaigns/english/crowd/prolific/"
FORM = {
    "name": "British or American?",
    "description": "Read <short> texts.",
    "size": 4,
    "minutes": 10,
    "currency": "GBP",
    "reward_cents": "1.50",
    "budget_cents": "100",
}


@pytest.fixture
def prolific(settings):
    with FakeProlific() as fake:
        settings.PROLIFIC_API_URL, settings.PROLIFIC_APP_URL = f"{fake.url}/api/v1", fake.url
        settings.PROLIFIC_TOKEN = TOKEN
        yield fake


class Researcher:
    """An admin in the console, with the poll and simulated participants at hand."""

    def __init__(self, client, prolific):
        self.client, self.prolific = client, prolific

    @property
    def study(self):
        return Study.objects.latest("pk")

    def draft(self, **changes):
        return self.client.post(f"{CONSOLE}new/", FORM | changes, follow=True)

    def act(self, action, **data):
        return self.client.post(f"{CONSOLE}{self.study.pk}/{action}/", data, follow=True)

    def confirm(self):
        return self.act("publish", cost_cents=self.study.cost_cents)

    def publish(self, **changes):
        self.draft(**changes)
        return self.confirm()

    def page(self):
        return self.client.get(f"{CONSOLE}{self.study.pk}/").text

    def poll(self):
        """As it runs when its time has come."""
        Study.objects.exclude(due_at=None).update(due_at=timezone.now())
        tasks.poll.run()

    def participant(self, label="EN-GB", **submitting):
        """One who does a whole session, if there is a place."""
        if submission := self.prolific.accept():
            participant = Participant(submission["url"])
            participant.work(label)
            self.prolific.submit(submission, participant.code(), **submitting)
        return submission


@pytest.fixture
def researcher(prolific, campaign, admin, client):
    """Their campaign has four items, so that one session of four covers each once."""
    Campaign.objects.update(asks_background="nobody")
    add_items(campaign, 4)
    client.force_login(admin)
    return Researcher(client, prolific)
