import pytest

from labeling.errors import Refusal
from labeling.importing.items import import_items
from labeling.models import Item


def test_dsl_tls_file_loads_as_published_and_only_once(campaign, data):
    report = import_items(campaign, data / "dsl-tl/EN_train.tsv")
    assert report.added == 2090
    assert "7 repeated rows" in str(report)
    assert report.common_source == Item.objects.filter(source="").count() > 0
    assert import_items(campaign, data / "dsl-tl/EN_train.tsv").added == 0


@pytest.mark.parametrize("last", ["x,Fine.,EN-AU", "1,Another text.,EN-GB", 'x,"Open,EN-GB'])
def test_a_bad_file_names_its_line_and_stores_nothing(campaign, write, last):
    rows = "".join(f"{number},Text {number}.,EN-GB\n" for number in range(1, 601))
    with pytest.raises(Refusal, match=r"ine 602"):
        import_items(campaign, write("items.csv", f"id,text,source\n{rows}{last}\n"))
    assert not Item.objects.exists()
