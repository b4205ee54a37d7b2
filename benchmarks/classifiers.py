"""Trains the classifiers on the public corpora, and rewrites the results tables of docs/classifiers.md.

    python -m benchmarks.classifiers DATA [--only PATTERN ...] [--resume]

DATA holds dsl-tl/ and dmt/. Each figure comes from a `truelabel train` command of its own, and is kept in
classifiers.json as soon as it is known. PATTERN is like `dsl-tl/*/nb`; `--resume` measures only what is missing.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from ml import published

RESULTS = Path(__file__).with_suffix(".json")
PAGE = Path(__file__).parents[1] / "docs" / "classifiers.md"

ENSEMBLES = [
    "ensemble-max",
    "ensemble-mean",
    "ensemble-svm",
    "ensemble-svm --members stack nb adaptive-nb word-nb seq emb syn",
]
# For each table, its columns as (folder, track), and its rows as what follows `--model`.
TABLES = {
    "dsl-tl": (
        [("dsl-tl", 1), ("dsl-tl", 2)],
        ["nb", "adaptive-nb", "stack", "stack-xlm-r", "word-nb", "mbert", "xlm-r", "xlm-r-ld"],
    ),
    "english": ([("english", 1)], ["nb", "stack", "mbert --set epochs=1"]),
    "dmt": (
        [("dmt/simplified", 1), ("dmt/traditional", 1)],
        ["word-nb", "syn", "seq", "lstm", "emb", "bert", *ENSEMBLES, "nb", "stack"],
    ),
    "unsegmented": ([("unsegmented/simplified", 1), ("unsegmented/traditional", 1)], ["word-nb", "stack"]),
}
HEADINGS = {"dsl-tl": ["Track one", "Track two"], "english": ["Track one"]}
PAPERS = {"dsl-tl": ("Paper, test", published.DSL_TL), "dmt": ("Paper, dev", published.DMT)}
NEEDS_A_GPU = {"mbert", "xlm-r", "xlm-r-ld", "bert"}


def truelabel(home, *arguments):
    """Run a command on one thread. Returns its output, and what it used."""
    environment = {**os.environ, "TRUELABEL_HOME": str(home), "DATABASE_URL": "", "OMP_NUM_THREADS": "1"}
    environment |= {"OPENBLAS_NUM_THREADS": "1", "NUMBA_CACHE_DIR": str(home / "compiled")}
    command = [sys.executable, "-m", "annotation", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(command)} failed.")
    return output, usage


def corpus(data, folder, home):
    """The folder to import. Two are made from the published ones."""
    made = home / folder
    made.mkdir(parents=True)
    if folder == "english":
        for path in (data / "dsl-tl").glob("EN_[td]*.tsv"):
            shutil.copy(path, made)
    elif folder.startswith("unsegmented"):
        for path in (data / "dmt" / made.name).glob("*.txt"):
            (made / path.name).write_bytes(path.read_bytes().replace(b" ", b""))
    else:
        return data / folder
    return made


def measure(data, folder, track, row, home):
    release = folder.replace("/", "-")
    if not (home / folder).exists():
        truelabel(home, "import_release", release, corpus(data, folder, home))
    if folder == "dsl-tl":  # Its times are those of a first run, which compiles.
        shutil.rmtree(home / "compiled", ignore_errors=True)
    output, usage = truelabel(home, "train", release, "--track", track, "--json", "--model", *row.split())
    dev = json.loads(output)["dev"]
    return {
        "macro_f1": round(dev["macro_f1"], 4),
        "f1": {label: round(figures["f1"], 3) for label, figures in dev["labels"].items()},
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "megabytes": round(usage.ru_maxrss / 1024),
    }


def table(name, results):
    columns, rows = TABLES[name]
    title, paper = PAPERS.get(name, ("", {}))
    heads = ["`--model`", *HEADINGS.get(name, ["Simplified", "Traditional"]), *filter(None, [title]), "CPU s", "MB"]
    lines = [heads, ["---"] * len(heads)]
    for row in rows:
        found = [results.get(f"{folder}/{track}/{row}", {}) for folder, track in columns]
        cells = [f"{one['macro_f1']:.3f}" if one else "not measured" for one in found]
        if title:
            cells.append(" / ".join(f"{figure:.3f}" for figure in paper.get(row, ())))
        costs = [max((one.get(cost, 0) for one in found), default=0) for cost in ("cpu_seconds", "megabytes")]
        lines.append([f"`{row}`", *cells, *(f"{cost:,}" if cost else "" for cost in costs)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def recorded():
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def rewrite_page():
    marked = re.compile(r"(<!-- results: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
    PAGE.write_text(marked.sub(lambda m: f"{m[1]}\n{table(m[2], recorded())}\n{m[3]}", PAGE.read_text()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN")
    parser.add_argument("--resume", action="store_true")
    parser.add_argument("--gpu", action="store_true", help="also fine-tune the transformers in full")
    options = parser.parse_args()
    cells = [(*column, row) for columns, rows in TABLES.values() for row in rows for column in columns]
    with tempfile.TemporaryDirectory() as home:
        for folder, track, row in cells:
            key = f"{folder}/{track}/{row}"
            wanted = any(fnmatch(key, pattern) for pattern in options.only) and (options.gpu or row not in NEEDS_A_GPU)
            if wanted and not (options.resume and key in recorded()):
                result = measure(options.data, folder, track, row, Path(home))
                print(key, json.dumps(result), flush=True)
                lines = (f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted((recorded() | {key: result}).items()))
                RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    rewrite_page()


if __name__ == "__main__":
    main()
