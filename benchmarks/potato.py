"""Drives Potato, from its own environment, as its page does."""

import json
import random
import re
import shutil
from pathlib import Path

import yaml

from tests.load import Client
from tests.processes import Process, free_port, until

ADMIN_KEY = "benchmark"
LABELS = ["EN-GB", "EN-US", "EN"]


class Potato(Process):
    def __init__(self, python: Path, folder: Path, texts: list[str]) -> None:
        port = free_port()
        self.url, self.folder = f"http://127.0.0.1:{port}", folder
        folder.mkdir()
        items = (json.dumps({"id": str(number), "text": text}) for number, text in enumerate(texts))
        (folder / "items.jsonl").write_text("\n".join(items))
        config = {
            "annotation_task_name": "benchmark",
            "task_dir": ".",
            "output_annotation_dir": "output",
            "data_files": ["items.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "login": {"type": "url_direct", "url_argument": "PROLIFIC_PID"},
            "user_config": {"allow_all_users": True},
            "admin_api_key": ADMIN_KEY,
            "num_annotators_per_item": 3,
            "assignment_strategy": "fixed_order",
            "max_annotations_per_user": -1,
            "annotation_schemes": [
                {"annotation_type": "radio", "name": "variety", "description": "Variety", "labels": LABELS},
                {"annotation_type": "span", "name": "markers", "description": "Markers", "labels": ["marker"]},
            ],
        }
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        super().__init__(
            [python.with_name("potato"), "start", "config.yaml", "--host", "127.0.0.1", "-p", port], folder
        )

    def start(self) -> "Potato":
        super().start()
        until(self._answers, 300)
        return self

    def _answers(self) -> bool:
        assert self.process.poll() is None, self.output()
        try:
            Client(self.url).send("GET", "/")
        except ConnectionError as error:
            return "HTTP" in str(error)
        return True

    def admin(self) -> Client:
        return Client(self.url, **{"X-API-Key": ADMIN_KEY})

    def store_votes(self, votes: dict[str, list[str]]) -> None:
        """Write each user's label for every item into the files of a stopped server that has had one vote."""
        [saved, *_] = files = list((self.folder / "output").glob("*/user_state.json"))
        state = json.loads(saved.read_text())
        for file in files:
            shutil.rmtree(file.parent)
        spans = next(iter(state["instance_id_to_span_to_value"].values()))
        for user, labels in votes.items():
            ids = [str(number) for number in range(len(labels))]
            state |= {
                "user_id": user,
                "instance_id_ordering": ids,
                "instance_id_to_label_to_value": {
                    key: [[{"schema": "variety", "name": label}, label]] for key, label in zip(ids, labels, strict=True)
                },
                "instance_id_to_span_to_value": dict.fromkeys(ids, spans),
            }
            (folder := self.folder / "output" / user).mkdir()
            (folder / "user_state.json").write_text(json.dumps(state))


class PotatoVoter:
    def __init__(self, url: str, name: str) -> None:
        self.client = Client(url)
        self.client.send("GET", f"/?PROLIFIC_PID={name}")

    def cycle(self) -> bool:
        page = self.client.send("GET", "/annotate").decode()
        if not (found := re.search(r'<input[^>]*id="instance_id"[^>]*value="([^"]+)"', page)):
            raise ConnectionError("no item on the page")
        label = random.choice(LABELS)
        span = {"schema": "markers", "name": "marker", "start": 0, "end": 3, "value": "The"}
        answer = {"instance_id": found[1], "annotations": {f"variety:::{label}": label}, "span_annotations": [span]}
        self.client.send("POST", "/updateinstance", answer)
        self.client.send("POST", "/annotate", {"action": "next_instance", "instance_id": found[1]})
        return True
