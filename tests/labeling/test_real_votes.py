import csv
import json

import pytest


@pytest.mark.parametrize(
    ("name", "rounds", "right", "alpha"), [("rte", (435, 365, 0), 715, 0.3913), ("cf", (147, 114, 39), 221, 0.5179)]
)
def test_real_votes_give_the_known_answers(cli, data, write, name, rounds, right, alpha):
    truth = dict(list(csv.reader((data / f"crowd/{name}_truth.csv").read_text().splitlines()))[1:])
    cli("create_campaign", name, "--varieties", *sorted(set(truth.values())), "--common", "none")
    cli("import_items", name, write("items.csv", "id,text\n" + "".join(f"{key},Text {key}\n" for key in truth)))
    cli("import_votes", name, data / f"crowd/{name}_votes.csv")

    status = cli("status", name, "--json")
    assert (status["round_one"], status["round_two"], status["unresolved"]) == rounds
    assert status["alpha"] == pytest.approx(alpha, abs=0.00005)
    items = map(json.loads, cli("export_items", name).splitlines())
    assert sum(item["label"] == truth[item["id"]] for item in items) == right
