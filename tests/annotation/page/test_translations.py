import gettext
import re
from pathlib import Path

import pytest
from django.utils.translation.template import templatize

from annotation.accounts.models import Role
from annotation.accounts.users import grant

ROOT = Path(__file__).parents[3]
PLACEHOLDER = re.compile(r"%\(\w+\)s|\{\w+\}")


@pytest.mark.parametrize(
    ("language", "heading", "country"),
    [
        ("es-AR", "Sobre ti", "Alemania"),
        ("pt-BR", "Sobre você", "Alemanha"),
        ("zh-CN", "关于你", "德国"),
        ("zh-TW", "關於你", "德國"),
    ],
)
def test_pages_come_in_the_browsers_language(client, campaign, language, heading, country):
    client.force_login(grant("ana", Role.ANNOTATOR, campaign))
    campaign.annotators.update(channel="link")
    page = client.get("/label/english/", headers={"Accept-Language": language}).text
    assert heading in page
    assert country in page


@pytest.mark.parametrize("locale", ["es", "pt", "zh_Hans", "zh_Hant"])
def test_every_phrase_of_the_annotators_templates_is_translated_and_compiled(locale):
    catalogue = gettext.translation("django", ROOT / "annotation/page/locale", [locale])
    templates = [*ROOT.glob("templates/page/*.html"), *ROOT.glob("templates/crowd/**/*.html")]
    code = "".join(templatize(template.read_text("utf-8")) for template in templates)
    phrases = [phrase for _, phrase in re.findall(r"\bgettext\(u?(['\"])(.*?)\1\)", code)]
    assert len(phrases) > 50
    for phrase in phrases:
        assert catalogue.gettext(phrase) != phrase
        assert set(PLACEHOLDER.findall(catalogue.gettext(phrase))) == set(PLACEHOLDER.findall(phrase))
