import pytest

from ml.classifiers import make_classifier
from ml.explaining import explain
from tests.ml.samples import sample


@pytest.mark.parametrize("name", ["stack", "adaptive-nb", "word-nb"])
def test_the_telling_word_weighs_most(name):
    explanation = explain(make_classifier(name).fit(*sample(40)), "we saw that  lorry, yesterday")
    assert explanation.label == explanation.probabilities[0][0] == "EN-GB"
    assert max(explanation.words, key=lambda word: word[1])[0] == "lorry"
    assert "".join(word for word, _ in explanation.words) == "we saw that lorry, yesterday"


def test_chinese_without_spaces_is_explained_by_the_character():
    explanation = explain(make_classifier("stack").fit(*sample(40, ("ZH-CN", "ZH-TW"))), "我们昨天看到网路")
    assert explanation.label == "ZH-TW"
    assert max(explanation.words, key=lambda word: word[1])[0] in "网路"
