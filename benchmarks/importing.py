"""Imports a large file into a campaign in which annotators are voting, against a real server on loopback.

python -m benchmarks.importing [--items 130000 1300000] [--no-ids] [--annotators 5]

It needs Linux. The data folder is a temporary one. With DATABASE_URL, give one size and an empty database.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from tests.processes import TRUELABEL, Site, run

PAUSE_SECONDS = 0.5
WORDS = ["the", "of", "grey", "gray", "lorry", "truck", "colour", "color", "elevator", "yesterday", "council"]


def write_items(path: Path, count: int, *, first: int, ids: bool) -> None:
    """Made-up texts of about 180 characters, as long as DSL-TL's English ones, under ids in random order."""
    chance = random.Random(first)
    texts = [" ".join(chance.choices(WORDS, k=30)) for _ in range(1000)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "source"][not ids :])
        for number in range(count):
            key = first + number * 7_368_787 % count
            writer.writerow([key, f"{chance.choice(texts)}, {key}.", chance.choice(["EN-GB", "EN-US"])][not ids :])


def annotate(url: str, token: str, stop: threading.Event) -> list[float]:
    """Vote twice a second, and return how long each vote took. Any failure ends the benchmark."""
    waits = []
    with httpx.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Token {token}"}, timeout=60) as client:
        leased = client.post("/campaigns/news/next/").raise_for_status().json()
        while not stop.wait(random.uniform(0, 2 * PAUSE_SECONDS)):
            started = time.perf_counter()
            answer = client.post(f"/leases/{leased['lease']}/vote/", json={"label": "EN-GB"}).raise_for_status()
            waits.append(time.perf_counter() - started)
            leased = answer.json()["next"]
    return waits


def measure(count: int, *, ids: bool, annotators: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRUELABEL_HOME"] = folder
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_items(small, 10_000, first=1, ids=True)
        write_items(large, count, first=10_001, ids=ids)
        run("create_campaign", "news", "--varieties", "EN-GB", "EN-US", "--common", "EN")
        run("import_items", "news", small)
        people = [run("create_user", f"a{n}", "--role", "annotator", "--json") for n in range(annotators)]
        stop = threading.Event()
        site = Site().start()
        try:
            with ThreadPoolExecutor(annotators or 1) as pool:
                voters = [pool.submit(annotate, site.url, json.loads(p.stdout)["token"], stop) for p in people]
                try:
                    time.sleep(5)
                    started = time.perf_counter()
                    command = [*TRUELABEL, "import_items", "news", str(large), "--json"]
                    with subprocess.Popen(command, stdout=subprocess.PIPE) as importer:
                        assert importer.stdout
                        report = json.load(importer.stdout)
                        queued = int(Path(f"/proc/{importer.pid}/schedstat").read_text().split()[1]) / 1e9
                        usage = os.wait4(importer.pid, 0)[2]
                    seconds = time.perf_counter() - started
                finally:
                    stop.set()
                waits = sorted(wait for voter in voters for wait in voter.result()) or [0]
        finally:
            site.stop()
            site.log.unlink()
    assert report["added"] == count
    return {
        "items": count,
        "seconds": round(seconds, 1),
        "items_per_second": round(count / seconds),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "seconds_waiting_for_a_core": round(queued, 1),
        "peak_mb": round(usage.ru_maxrss / 1024),
        "votes": len(waits),
        "vote_median_ms": round(1000 * statistics.median(waits)),
        "vote_p95_ms": round(1000 * waits[len(waits) * 95 // 100]),
        "vote_max_ms": round(1000 * waits[-1]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, nargs="+", default=[130_000, 1_300_000])
    parser.add_argument("--no-ids", action="store_true", help="a file with no id column")
    parser.add_argument("--annotators", type=int, default=5)
    arguments = parser.parse_args()
    for count in arguments.items:
        print(json.dumps(measure(count, ids=not arguments.no_ids, annotators=arguments.annotators)), flush=True)


if __name__ == "__main__":
    main()
