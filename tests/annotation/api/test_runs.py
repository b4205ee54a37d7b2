from annotation.accounts.models import Role
from annotation.accounts.users import grant
from annotation.api import runs
from labeling.releases.sealing import seal_release
from tests.clients import Api
from tests.studies import add_gold


def test_a_run_is_trained_and_predicts_at_once_or_by_a_job(campaign, monkeypatch):
    add_gold(campaign, 10)
    api = Api(grant("rita", Role.RESEARCHER, campaign))
    seal_release("one", [campaign])
    run = api.finish("releases/one/runs/", track=1, model="nb")["result"]["run"]
    assert api.get(f"runs/{run}/")["scores"]["dev"]["macro_f1"] == 1
    assert [each["id"] for each in api.all("runs/", release="one", track=1, served="true")] == [run]
    assert api.all("runs/", served="false") == []
    texts, labels = ["The gray truck's color", "The grey lorry's colour"], ["EN-US", "EN-GB"]
    assert api.post(f"runs/{run}/predictions/", 200, texts=texts) == {"labels": labels}
    monkeypatch.setattr(runs, "_MOST_CHARACTERS_IN_A_REQUEST", 10)
    assert api.finish(f"runs/{run}/predictions/", texts=texts)["result"] == {"labels": labels}
