"""What each quotation mark or bracket in a run of marks could be, going by its neighbours alone."""

import re
from typing import Literal, NamedTuple

from fst_gen.text.tokens import SMILEY

CLOSED_BY = {
    "(": ")", "[": "]", "{": "}", "（": "）", "「": "」", "『": "』",
    "“": "”", "„": "“”", "‘": "’", "‚": "‘’", "«": "»", "»": "«", "‹": "›",
    '"': '"', "'": "'", "_": "_",
}  # fmt: skip
_CLOSERS = "".join(CLOSED_BY.values())
PAIRING = re.compile("[" + re.escape("".join(CLOSED_BY) + _CLOSERS) + "]")
_EITHER_SIDE = "\"'_»"  # these open only where they lean on the word that follows
_FACE = re.compile(
    rf"(?<= )(?:{SMILEY.pattern}|[:;]'[()]|[:=][\[\]]|\([:;])(?![^\s.,!?])|[:;]-?\(+(?![^\s.,!?])"
    r"|([\^;@]|-(?!-))_+\1|>_<|\\_|_/|__+"
)
_ELIDED = re.compile(
    r"(?i)(\d+s?|t(is|was|were|will|would|ain|wa)(n?['’]t)?|em|im|n|a|er|ere|uns?|till?|c[ao]use"
    r"|bout|gainst|twixt|tween|mongst|neath|round|nough|pears?|spect|scape[ds]?|less|most|fore)"
)
_LIST_LETTERS = frozenset("a b c d e f g h i ii iii iv v vi vii viii ix x".split())

Before = Literal["nothing", "number", "letter", "word"]


class Sign(NamedTuple):
    """One quotation mark or bracket."""

    at: int  # in its run of marks
    char: str
    may_open: bool
    may_close: bool
    may_be_text: bool  # it stays without a partner, as in "boys'", `27"`, "1)" and "thanks:)"
    is_weak: bool  # too likely to be text for a pair that spans sentences
    starts_sentence: bool
    as_closer: str  # with the space that French puts before it


def kind_of(form: str) -> Before:
    if not form:
        return "nothing"
    if form[-1].isdigit() or form[-1] in "¼½¾⅛⅜⅝⅞":
        return "number"
    return "letter" if form in _LIST_LETTERS else "word"


def is_elided(form: str) -> bool:
    """Whether the word is one that an apostrophe may start, as in "'tis"."""
    return bool(_ELIDED.fullmatch(form))


def signs_in(mark: str, before: Before, before_elision: bool) -> tuple[Sign, ...]:
    signs = []
    for found in PAIRING.finditer(_FACE.sub(lambda face: "*" * len(face[0]), mark)):
        char, at = found[0], found.start()
        left, right = mark[max(at - 1, 0) : at], mark[at + 1 : at + 2]
        starts_word = char in "'’" and at and not right and left in ' "“-('
        if starts_word and (before_elision or char == "’"):
            continue  # an apostrophe
        leans_right = bool(left) and not (right and right in " \n.,;:!?")
        leans_right |= left == " " and right == "." and not mark[-1].isspace()  # "...and so"
        may_open = char in CLOSED_BY and (leans_right or char not in _EITHER_SIDE)
        may_close = char in _CLOSERS and not (char in _EITHER_SIDE and left == " " and leans_right)
        is_weak = (at == 0 and char in "'’_") or (char == "_" and may_open)
        may_be_text = is_weak or char == "_" or _is_text(mark[:at][-4:], char, before)
        closer = " »" if left + char == " »" else char
        first = before == "nothing"
        signs.append(Sign(at, char, may_open, may_close, may_be_text, is_weak, first, closer))
    return tuple(signs)


def _is_text(left: str, char: str, before: Before) -> bool:
    """Whether a closing mark could be an inch mark, or the end of a list number or a smiley."""
    if char == ")":
        numbers_item = left in ("", ".") and before in ("number", "letter")
        return numbers_item or bool(re.search(r"[:;=]-?\)*$", left))
    return before == "number" and (left + char in ('"', "”", "''", "’’"))
