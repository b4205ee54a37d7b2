import pytest
from rest_framework.test import APIClient

from annotation.accounts.credentials import issue_token
from annotation.accounts.models import Role
from annotation.accounts.users import grant
from labeling.campaigns import create_campaign
from labeling.models import Vote
from tests.studies import add_items

NEXT = "/api/v1/campaigns/english/next/"


def client_of(name, campaign):
    return APIClient(headers={"Authorization": f"Token {issue_token(grant(name, Role.ANNOTATOR, campaign))}"})


@pytest.fixture
def ana(campaign):
    add_items(campaign, ["The lorry."], "EN-GB")
    return client_of("ana", campaign)


@pytest.fixture
def vote_url(ana):
    return f"/api/v1/leases/{ana.post(NEXT).json()['lease']}/vote/"


def test_an_annotator_gets_the_text_and_no_more(ana):
    assert ana.post(NEXT).json().keys() == {"lease", "text"}


def test_a_vote_is_stored_once_and_brings_the_next_item(ana, vote_url):
    answers = [ana.post(vote_url, {"label": "EN-GB"}, format="json") for _ in range(2)]
    assert [(answer.status_code, answer.json()["next"]) for answer in answers] == [(201, None), (200, None)]
    assert (Vote.objects.count(), ana.post(NEXT).status_code) == (1, 204)


@pytest.mark.parametrize(
    "body",
    [
        [],
        {"label": "EN-AU"},
        {"label": "EN", "markers": [{"start": 4, "end": 11}]},
        {"label": "EN", "markers": [{"start": 4, "end": 4}]},
        {"label": "EN", "markers": [{"start": "0", "end": 2.5}]},
        {"label": "EN", "markers": ["lorry"]},
    ],
)
def test_a_bad_label_or_span_is_refused(ana, vote_url, body):
    assert ana.post(vote_url, body, format="json").status_code == 400
    assert not Vote.objects.exists()


def test_annotators_reach_only_their_own_campaigns_and_leases(campaign, vote_url):
    assert client_of("bo", campaign).post(vote_url, {"label": "EN"}, format="json").status_code == 404
    assert client_of("cy", create_campaign("other", ["A", "B"], "N")).post(NEXT).status_code == 403
    assert APIClient().post(NEXT).status_code == 401
