"""Finds the sentence, the label and the markers among the columns that a requester's own HIT layout gave a file."""

import html
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from labeling.errors import Refusal
from labeling.labels import fold
from labeling.reading import FileError, Row, parse_list
from labeling.reading.cells import to_cell
from labeling.reading.problems import quoted
from labeling.reading.schemas import ITEMS, plain
from labeling.spans import Span, locate, parse_markers

OPTIONS = "the true/false columns"
"""The name under which a row's ticked options are its answers to one question."""

_ENTITY = re.compile(r"&#?\w+;")
_MARKERS = re.compile(r"marker|feature", re.I)

Answers = dict[str, list[str]]
"""What a worker gave for each question. A blank is an empty list."""


def decode(cell: str) -> str:
    """What the worker's browser showed. Without its semicolon, as in a URL's `&copy=1`, an entity is left alone."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)


def filled_cells(row: Row) -> dict[str, str]:
    """By plain name. Of columns with one name, the first that is filled."""
    pairs = reversed(list(zip(row.header, row.cells, strict=False)))
    return {plain(name): cell for name, cell in pairs if cell.strip()}


def find_text_column(header: Sequence[str], chosen: str) -> str:
    """Its plain name."""
    names = {plain(name): name for name in header if name.strip().casefold().startswith("input.")}
    if chosen:
        found = [name for name in (plain(f"Input.{chosen}"), plain(chosen)) if name in map(plain, header)][:1]
    else:
        usual = {plain(f"Input.{name}") for name in ITEMS.names["text"]}
        found = [name for name in names if name in usual] or [n for n in names if n not in ("inputid", "inputsource")]
    if len(found) != 1:
        problem = f"There is no column {quoted(chosen)}" if chosen else "It is not clear which column is the sentence"
        raise FileError(f"{problem}. Choose with --text-column from: {_listed(names.values())}.")
    return found[0]


def read_answers(row: Row) -> Answers:
    answers: Answers = defaultdict(list)
    for name, value in _answer_fields(row):
        value = decode(value).strip()
        if value.casefold() in ("true", "false"):
            answers[OPTIONS] += [name] * (value.casefold() == "true")
        else:
            answers[name] += [value] * (value not in ("", "{}"))
    return answers


def _answer_fields(row: Row) -> Iterator[tuple[str, str]]:
    for column, cell in zip(row.header, row.cells, strict=False):
        prefix, _, name = column.strip().partition(".")
        if prefix.casefold() != "answer":
            continue
        if name.casefold() != "taskanswers":
            yield name, cell
        elif cell.strip():
            try:
                forms = json.loads(cell)
                for form in forms if isinstance(forms, list) else [forms]:
                    yield from _flattened(dict(form))
            except (ValueError, TypeError, RecursionError):
                raise Refusal("Answer.taskAnswers is not a JSON list of objects.") from None


def _flattened(form: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Under the names that MTurk gives the same answers when it makes columns of them."""
    for name, value in form.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", to_cell(value)


class LabelMap:
    """From what workers answered to a campaign's labels."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        self._labels = {self._folded(answer): label for answer, label in labels.items()}

    def get(self, question: str, answer: str) -> str | None:
        # An option's column is named `variety.British` or `British.on`, as the layout had it.
        parts = [answer.partition(".")[2], answer.rpartition(".")[0]] if question == OPTIONS else []
        return next(filter(None, (self._labels.get(self._folded(name)) for name in [answer, *parts])), None)

    @staticmethod
    def _folded(answer: str) -> str:
        return fold(" ".join(answer.split()))


def find_question(rows: Sequence[Answers], labels: LabelMap, chosen: str) -> str:
    """The question whose answers are the labels: a classifier's if there is one, or else the one that they fit."""
    questions = list(dict.fromkeys(question for answers in rows for question in answers))
    if chosen:
        return _named(questions, chosen, "--answer-column")
    rivals = [question for question in questions if question.casefold().endswith(".label")]
    rivals = rivals or [question for question in questions if not _MARKERS.search(question)]
    if not rivals:
        raise FileError("The file has no Answer column for the label.")
    fits = Counter(q for row in rows for q in rivals if any(labels.get(q, answer) for answer in row.get(q, ())))
    if len(likely := [question for question in rivals if fits[question] * 2 >= len(rows)]) > 1:
        raise FileError(f"The labels could be in {_listed(likely)}. Choose with --answer-column.")

    def variety(question: str) -> int:
        return len({answer for row in rows for answer in row.get(question, ())}) or len(rows)

    # Where none fits, it is likeliest to be the one with few different answers, which the error then names.
    return likely[0] if likely else min(rivals, key=lambda question: (variety(question) < 2, variety(question)))


def find_marker_questions(rows: Sequence[Answers], chosen: str) -> list[str]:
    questions = list(dict.fromkeys(question for answers in rows for question in answers))
    return [_named(questions, chosen, "--markers-column")] if chosen else list(filter(_MARKERS.search, questions))


def _named(questions: Sequence[str], chosen: str, flag: str) -> str:
    for question in questions:
        if plain(chosen) in {plain(question), plain(f"Answer.{question}")}:
            return question
    raise FileError(f"There is no column {quoted(chosen)}. Choose with {flag} from: {_listed(questions)}.")


def read_markers(text: str, cells: Sequence[str]) -> list[Span]:
    """Workers typed these freely. A comma separates two markers unless the sentence has it too."""
    markers: list[object] = []
    for cell in cells:
        if re.match(r"""\[\s*[]{"']""", cell):
            try:
                markers += parse_list(cell)
                continue
            except Refusal:
                pass
        for typed in re.split(r"[;|\n；、]", cell):
            parts = [typed] if _is_in(text, typed) else re.split("[,，]", typed)
            markers += [part if _is_in(text, part) else part.strip(" \r\"'“”‘’.") for part in parts]
    return parse_markers(text, markers)


def _is_in(text: str, typed: str) -> bool:
    return locate(text, typed.strip()).start is not None


def _listed(names: Collection[str]) -> str:
    return ", ".join(quoted(name, 80) for name in names) or "none"
