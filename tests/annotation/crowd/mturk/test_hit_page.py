import csv
from pathlib import Path

from playwright.sync_api import expect

from annotation.crowd.mturk.models import Hit
from labeling.models import Vote
from tests.studies import add_items

with (Path(__file__).parents[3] / "inputs" / "stays-text.csv").open(encoding="utf-8") as _file:
    STAYS_TEXT = [row["text"] for row in csv.DictReader(_file)]
EMOJI = "🇬🇧 😀 ]]> &amp; <!-- \u2028\r\nThe grey lorry"


def test_a_worker_previews_marks_and_submits_a_hit_inside_a_frame(mturk, campaign, browser):
    campaign.instructions = "Mind the 🚚, <b>tags</b> & ]]> too."
    campaign.save()
    add_items(campaign, [*STAYS_TEXT, EMOJI])
    mturk.post()
    mturk.poll()
    hits = {hit.item.text: mturk.hits[hit.remote_id] for hit in Hit.objects.all()}

    with browser.new_context() as context:
        page, mishaps = context.new_page(), []
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: mishaps.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(mturk.url) or mishaps.append(request.url))
        frame = page.frame_locator("iframe")
        submit = frame.get_by_role("button", name="Submit")

        for text, hit in hits.items():
            page.goto(mturk.frame_url(hit))
            expect(frame.get_by_text("This is a preview")).to_be_visible()
            assert frame.locator("#sentence").text_content() == text
            expect(submit).to_be_disabled()
        expect(frame.get_by_text(campaign.instructions)).to_be_visible()

        assignment = mturk.take(hits[EMOJI])
        page.goto(mturk.frame_url(hits[EMOJI], assignment, submit_to=f"{mturk.url}/elsewhere"))
        expect(frame.get_by_text("Open this HIT on the worker site")).to_be_visible()
        expect(submit).to_be_disabled()

        page.goto(mturk.frame_url(hits[EMOJI], assignment))
        assert [name.strip() for name in frame.locator("label").all_inner_texts()] == [
            "British",
            "American",
            "Both or neither",
        ]
        submit.click()
        assert not hits[EMOJI].submitted, "a label must be chosen"
        frame.locator("#sentence").get_by_text("lorry").click()
        frame.get_by_label("British").check()
        submit.click()
        expect(frame.get_by_text("successfully submitted")).to_be_visible()
        assert not mishaps

    mturk.poll()
    vote = Vote.objects.get()
    marker = vote.markers.get()
    assert (vote.label, marker.text, marker.end) == ("EN-GB", "lorry", len(EMOJI))
    assert mturk.ledger == {assignment: 5}
