import pytest

from labeling.campaigns import update_campaign
from labeling.models import Campaign, Item
from tests.studies import add_items

TAB = "/campaigns/english/settings/"


@pytest.fixture
def save(client, admin, campaign):
    client.force_login(admin)
    shown = {field.name: field.value() for field in client.get(TAB).context["form"] if field.value() is not None}
    return lambda changes: client.post(TAB, shown | changes)


def test_what_an_admin_writes_reaches_the_annotator_as_text(client, save, campaign):
    save({"instructions": "Look for <b>spellings", "name-EN": "Cannot tell", "countries-EN-GB": "gb, ie"})
    client.post(f"{TAB}examples/new/", {"text": "The kerb.", "label": "EN-US"})
    client.post(f"{TAB}examples/{campaign.examples.get().pk}/", {"text": "The <kerb>.", "label": "EN-GB"})
    page = client.get("/label/english/").text
    assert all(words in page for words in ["Look for &lt;b&gt;spellings", "Cannot tell", "The &lt;kerb&gt;."])
    assert Campaign.objects.get().countries == {"EN-GB": ["GB", "IE"], "EN-US": ["US"]}


@pytest.mark.parametrize(
    "change",
    [{"title": ""}, {"countries-EN-GB": "UK"}, {"lease_minutes": 0}, {"currency": "€"}, {"language_tag": "e n"}],
)
def test_a_bad_setting_is_named_and_nothing_is_saved(save, change):
    assert save(change | {"licence": "CC0"}).context["form"].errors.keys() == change.keys()
    assert Campaign.objects.get().licence == ""


def test_saving_settings_does_not_hide_an_import_that_ended_meanwhile(campaign):
    stale = Campaign.objects.get()
    add_items(campaign, 1)
    update_campaign(stale, title="News")
    assert Item.objects.of(campaign).count() == 1
