"""Stretches of a token that mean something: a value, a share of a labelled span, or a stand-in.

Each is a name, a start and an end. A value's name is its field's. The others begin with control
characters, which no field's name has.
"""

from collections.abc import Iterable

HIDDEN = "\0"
_LABEL, _MORE_OF_LABEL = "\1", "\2"

Placed = dict[str, str | int]


def label_span(label: str, depth: int, *, continues: bool) -> str:
    return f"{_MORE_OF_LABEL if continues else _LABEL}{depth}:{label}"


def reported(spans: Iterable[tuple[str, int, int]]) -> list[Placed]:
    """The spans of one text as `slots` shows them, with the shares of each label joined."""
    placed, last = list[Placed](), dict[str, Placed]()
    for name, start, end in spans:
        if name[0] == _MORE_OF_LABEL and name[1:] in last:
            last[name[1:]]["end"] = end
        elif name[0] in (_LABEL, _MORE_OF_LABEL):
            last[name[1:]] = {"label": name.partition(":")[2], "start": start, "end": end}
            placed.append(last[name[1:]])
        else:
            placed.append({"field": name, "start": start, "end": end})
    return sorted(placed, key=lambda span: (span["start"], -int(span["end"]), "field" in span))
