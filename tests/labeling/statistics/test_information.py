import pytest

from labeling.statistics.information import rank_words, words

PAPERS_TABLE_3 = (
    "一个 学生 经济 这个 台湾 全国 同志 网路 我们 就是 资讯 改革 深圳 使用 人们 记者 企业 社会主义 人民 为了"
)


def test_the_dmt_data_gives_the_papers_twenty_words(data):
    lines = (data / "dmt/simplified/train.txt").read_text("utf-8").splitlines()
    top = rank_words(line.split("\t")[::-1] for line in lines)[:20]
    assert {telling.word for telling in top} == set(PAPERS_TABLE_3.split())
    assert (top[0].word, top[0].label, top[0].counts) == ("一个", "M", {"M": 290, "T": 0})


def test_a_word_that_parts_two_labels_gains_one_bit_and_a_shared_one_none():
    assert [telling.gain for telling in rank_words([("A", "lorry"), ("B", "truck")])] == [1, 1]
    assert rank_words([("A", "the lorry"), ("B", "the truck")])[-1].gain == pytest.approx(0)
    assert rank_words([("A", "the lorry"), ("B", "?")]) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“O Ônibus”, disse—ela.", ["ônibus", "disse", "ela"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("社会主义 的 网路", ["社会主义", "网路"]),
        ("网路很快，wifi也是", ["网路", "路很", "很快", "也是", "wifi"]),
    ],
)
def test_words_are_found_in_any_script(text, expected):
    assert words(text) == expected
