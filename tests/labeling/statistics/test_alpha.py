import pytest

from labeling.statistics.alpha import alpha


def test_krippendorffs_textbook_example():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert alpha(units).value == pytest.approx(0.743, abs=0.0005)


@pytest.mark.parametrize(("units", "why"), [([], "two votes"), (["A", "B"], "two votes"), (["AA", "AA"], "same label")])
def test_an_undefined_alpha_says_why(units, why):
    assert alpha(units).value is None
    assert why in alpha(units).undefined
