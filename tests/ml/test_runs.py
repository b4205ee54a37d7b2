import pytest

from tests.studies import add_gold


@pytest.mark.parametrize("track", [1, 2])
def test_train_predict_and_score_agree(cli, campaign, write, tmp_path, track):
    add_gold(campaign, 10)
    cli("release", "one", "--campaign", campaign.slug)
    cli("export", "one", tmp_path)
    trained = cli("train", "one", "--track", track, "--model", "nb", "--json")
    predictions = write("predictions.txt", cli("predict", trained["run"], tmp_path / "EN_dev.tsv"))
    scored = cli("score", tmp_path / "EN_dev.tsv", predictions, "--track", track, "--json")
    assert scored["macro_f1"] == trained["dev"]["macro_f1"] == 1
    assert ("EN" in scored["labels"]) == (track == 1)
