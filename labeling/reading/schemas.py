"""The columns that each kind of file has, and the names under which people write them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Schema:
    """`names` are matched in any case and spacing; `fallbacks` count only where a header has none of `names`.

    A `required` column must be there, and be filled in every row unless it `may_be_empty`. `headerless` lists
    the orders in which a file with no header can have its columns, and `labels` helps to tell those apart.
    """

    names: Mapping[str, Collection[str]]
    required: Collection[str]
    fallbacks: Mapping[str, Collection[str]] = field(default_factory=dict)
    headerless: Sequence[tuple[str, ...]] = ()
    may_be_empty: Collection[str] = ()
    labels: Collection[str] = ()


def plain(name: str) -> str:
    """The form in which column names are compared: `New.Gold.Label` and `new gold label` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


_TEXT = {"text", "texts", "sentence", "sentences", "instance"}
_GOLD = {"label", "labels", "gold", "gold label", "new gold label"}
_SOURCE = {"source", "source label", "source variety"}
_VARIETY = {"variety", "dialect", "language variety"}

ITEMS = Schema(
    names={"id": {"id"}, "text": _TEXT, "label": _GOLD, "markers": {"markers"}},
    required={"text"},
    fallbacks={
        "id": {"item", "item id", "sentence id", "text id", "instance id"},
        "text": {"content", "utterance", "tweet", "texto", "frase", "文本", "句子"},
        "label": _SOURCE | _VARIETY,
    },
    headerless=[
        ("text",),
        ("text", "label"),  # DSLCC and DMT
        ("label", "text"),  # DSL-ML
        ("id", "text"),
        ("id", "text", "label"),  # DSL-TL
        ("id", "label", "text"),
    ],
)
TEXTS = replace(ITEMS, may_be_empty={"text"})
LABELS = replace(
    ITEMS,
    names={**ITEMS.names, "label": _GOLD | {"prediction", "predictions", "predicted"}},
    required={"label"},
    headerless=[("label",), *(order for order in ITEMS.headerless if "label" in order), ("id", "label")],
)
# Items for a campaign. Beside a source, as in a campaign's own export, a column of labels is only metadata.
SOURCED_ITEMS = replace(
    TEXTS,
    names={"id": {"id"}, "text": _TEXT, "label": _SOURCE},
    fallbacks={**ITEMS.fallbacks, "label": _GOLD | _VARIETY},
)
CONTROL_ITEMS = replace(
    TEXTS, names={"id": {"id"}, "text": _TEXT, "label": _GOLD | {"answer"}}, required={"text", "label"}
)
VOTES = Schema(
    names={
        "item": {"item", "item id"},
        "annotator": {"annotator", "annotator id"},
        "label": {"label", "vote"},
        "markers": {"markers", "marker"},
        "seconds": {"seconds"},
    },
    required={"item", "annotator", "label"},
    fallbacks={
        "item": {"id", "task", "task id", "sentence id", "instance id"},
        "annotator": {"worker", "worker id", "rater", "coder", "user", "user id", "participant", "participant id"},
        "label": {"answer", "response", "choice", *_VARIETY},
        "markers": {"spans"},
    },
)
