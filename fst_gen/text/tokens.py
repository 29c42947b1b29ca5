"""What a token is under each tokenizer: its pattern, its folded form, its step, its spacing."""

import re
import unicodedata
from typing import Literal, get_args

import regex

from fst_gen.errors import FstGenError

Tokenizer = Literal["natural", "lines", "paper"]
TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)

# Two tokens are printed with a space between them if both allow it.
SPACE_BEFORE, SPACE_AFTER = 1, 2
SPACED = SPACE_BEFORE | SPACE_AFTER
QUOTE = 4  # a straight quote whose side is not recorded: it opens and closes in turn

PAPER_TOKEN = re.compile(r"\w+|[^\w\s]")
PAPER_ENDS = frozenset(".!?:")

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--{_UNSPACED}]*"
_INNER_MARK = r"""(?: ['’\-‐‑_]
    | (?<=\d) [.,:/] (?=\d)                     # 3.50  1,000  9:30
    | \. (?=\p{Ll}) | (?<=\b\p{Lu}) \. (?=\p{Lu}\b)  # p.m  example.org  U.S
)"""
WORD = regex.compile(
    rf"( {_LETTERS} (?: {_INNER_MARK} {_LETTERS} )* | [\p{{Katakana}}ー]+ | {_UNSPACED} )",
    regex.VERBOSE | regex.V1,
)
SMILEY = re.compile(r"[:;=]-?[()]+")
_UNSPACED_WORD = regex.compile(_UNSPACED)
_PAIRED_MARKS = str.maketrans("", "", "\"'“”„‘’«»()[]{}「」『』（）_ ")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\ufeff]")
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def check_tokenizer(name: str) -> Tokenizer:
    for tokenizer in TOKENIZERS:
        if name == tokenizer:
            return tokenizer
    raise FstGenError(f"There is no tokenizer {name!r}. Choose from {', '.join(TOKENIZERS)}.")


def clean(text: str) -> str:
    """The text with composed accents, and without characters that a terminal would obey."""
    return unicodedata.normalize("NFC", _CONTROLS.sub("", _COLOUR_CODES.sub("", text)))


def split_tokens(phrase: str, tokenizer: Tokenizer) -> list[str]:
    """The tokens of a short phrase, with no regard to sentences."""
    if tokenizer == "paper":
        return PAPER_TOKEN.findall(clean(phrase))
    return [token for piece in WORD.split(clean(phrase)) if (token := piece.strip())]


def is_word(token: str) -> bool:
    return token[:1].isalnum() or any(map(str.isalnum, token))


def fold(token: str) -> str:
    """The form that tokens are compared in: `Don’t` is `don't`, and `,"` is a comma."""
    if is_word(token):
        return token.casefold().replace("’", "'")
    return token if SMILEY.fullmatch(token) else token.translate(_PAIRED_MARKS) or token


def folded_tokens(phrase: str, tokenizer: Tokenizer) -> tuple[str, ...]:
    return tuple(map(fold, split_tokens(phrase, tokenizer)))


def step_of(token: str, tokenizer: Tokenizer) -> int:
    """How much a single token adds to the length of its sentence."""
    return token not in PAPER_ENDS if tokenizer == "paper" else token.isalnum() or is_word(token)


def usual_spacing(token: str) -> int:
    """The spacing of a token whose source did not show it."""
    if is_word(token):
        return 0 if not token.isascii() and _UNSPACED_WORD.match(token) else SPACED
    if token == '"':
        return QUOTE
    if token in {"'", "’", "-", "--", "—", "/", "\\"} or token.startswith(tuple("。、，！？「」")):
        return 0
    before = 0 if token.startswith(tuple(".,;:!?%…)]}”»")) else SPACE_BEFORE
    after = 0 if token.endswith((*"([{“„‘‚«¿¡$£€#", ' "')) else SPACE_AFTER
    return before | after
