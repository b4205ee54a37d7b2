import io
import json

import numpy as np
import pytest

from labeling.errors import Refusal
from ml.classifiers import make_classifier
from ml.saving import load_model, save_model
from tests.ml.samples import sample


@pytest.fixture(scope="module")
def saved():
    save_model(file := io.BytesIO(), make_classifier("stack").fit(*sample(5)), release="first")
    return file.getvalue()


def with_card(saved, change):
    arrays = dict(np.load(io.BytesIO(saved)))
    card = json.loads(arrays.pop("card").tobytes())
    change(card)
    np.savez(file := io.BytesIO(), card=np.frombuffer(json.dumps(card).encode(), np.uint8), **arrays)
    return io.BytesIO(file.getvalue())


def test_a_model_is_plain_arrays_and_a_card_of_its_origin(saved):
    arrays = dict(np.load(io.BytesIO(saved), allow_pickle=False))
    card = json.loads(arrays["card"].tobytes())
    assert (card["release"], card["parameters"]["C"], card["versions"]["numpy"]) == ("first", 0.02, np.__version__)


def test_a_cut_off_file_is_refused(saved):
    with pytest.raises(Refusal, match="damaged"):
        load_model(io.BytesIO(saved[:-100]))


@pytest.mark.parametrize("part", ["stack:StandardScaler", "gone:Stack"])
def test_a_card_can_name_only_the_classifiers_own_parts(saved, part):
    with pytest.raises(Refusal, match="not a saved model"):
        load_model(with_card(saved, lambda card: card["classifier"].update(part=part)))


def test_a_later_format_asks_for_an_upgrade(saved):
    with pytest.raises(Refusal, match="later version"):
        load_model(with_card(saved, lambda card: card.update(format=2)))
