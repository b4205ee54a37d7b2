import csv
import shutil

import pytest

from labeling.errors import Refusal
from labeling.releases.exporting import export_to_folder
from labeling.releases.published import import_release
from labeling.releases.store import read_entries


def rows(path):
    with path.open(newline="") as file:
        return list(csv.reader(file, "excel-tab"))


def test_dsl_tl_loads_and_exports_its_own_rows(db, data, tmp_path):
    release = import_release("tl", str(data / "dsl-tl"))
    assert release.sizes == {"train": 9031, "dev": 2579, "test": 1290}
    assert "6 of the texts occur in both train and dev." in release.manifest["warnings"]
    assert {marker["start"] is None for entry in read_entries(release) for marker in entry.markers} == {True, False}
    export_to_folder(release, tmp_path)
    assert rows(tmp_path / "EN_dev.tsv") == rows(data / "dsl-tl/EN_dev.tsv")


def test_test_labels_come_from_the_features_files_in_a_zip_of_folders(db, write, tmp_path):
    write("corpus/EN/EN_train.tsv", "1\tA lorry.\tEN-GB\r\n2\tA truck.\tEN-US\r\n")
    write("corpus/Test/DSL-TL-test.tsv", "Grey, it was.\r\n")
    write(
        "corpus/F/EN_withFeatures.tsv", "Id\tInstance\tMarkers\tNew.Gold.Label\r\n3\tGrey, it was.\t['grey']\tEN-GB\r\n"
    )
    archive = shutil.make_archive(tmp_path / "corpus", "zip", tmp_path / "corpus")
    [test] = [entry for entry in read_entries(import_release("tl", archive)) if entry.split == "test"]
    assert (test.id, test.label, test.markers[0]["text"]) == ("3", "EN-GB", "Grey")


def test_dmt_keeps_its_labels_and_one_script_must_be_chosen(db, data):
    release = import_release("dmt", str(data / "dmt/traditional"))
    assert release.sizes == {"train": 18770, "dev": 2000, "test": 0}
    assert release.manifest["languages"] == {"ZH": ["M", "T"]}
    with pytest.raises(Refusal, match="Choose one: simplified or traditional"):
        import_release("both", str(data / "dmt"))


def test_dsl_ml_rows_with_every_variety_get_the_common_label(db, data):
    release = import_release("ml", str(data / "dsl-ml"))
    assert release.manifest["counts"]["dev"] == {"EN-GB": 211, "EN-US": 312, "EN": 76}
