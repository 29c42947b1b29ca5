"""What a token is under each tokenizer: its pattern, its folded form, its step, its spacing."""

import re
import unicodedata
from typing import Literal, get_args

import regex

from fst_gen.errors import FstGenError

Tokenizer = Literal["natural", "lines", "letters", "paper"]
TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)

# Two tokens are printed with a space between them if both allow it.
SPACE_BEFORE, SPACE_AFTER = 1, 2
SPACED = SPACE_BEFORE | SPACE_AFTER
QUOTE = 4  # a straight quote whose side is not recorded: it opens and closes in turn

PAPER_TOKEN = re.compile(r"\w+|[^\w\s]")
PAPER_ENDS = frozenset(".!?:")

# The marks that end a sentence: before a space, and with or without one.
SPACED_ENDS = ".!?…‼⁇⁈⁉‽؟"
SURE_ENDS = "।॥۔։።፧။។"
UNSPACED_ENDS = "。！？．｡"
ENDS = SPACED_ENDS + SURE_ENDS + UNSPACED_ENDS
CLOSERS = "\"'”’»«“)]}_*」』）｣"  # these may follow the end of a sentence, and belong to it

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--{_UNSPACED}]*"
_INNER_MARK = r"""(?: ['’\-‐‑_]
    | (?<=\d) [.,:/．] (?=\d)                    # 3.50  1,000  9:30
    | \. (?=\p{Ll}) | (?<=\b\p{Lu}) \. (?=\p{Lu}\b)  # p.m  example.org  U.S
    | \.['’] (?=s\b)                            # Jr.'s
)"""
_IN_LINK = r"""[^\s\x07<>"“”«»()\[\]{}…\u3000-\u303f\uff00-\uffef\p{Extended_Pictographic}]"""
# Each of these means something only as a whole, so that no author may splice two of them.
_ADDRESS = rf"""(?<![A-Za-z0-9]) (?! [A-Za-z]++ [,;!\s"”’)] ) (?:
      (?: [A-Za-z]{{2,12}}:// | www\.
        | (?: [a-z0-9\-]{{1,63}}\. ){{1,8}} [a-z]{{2,12}} [/?] (?=\w) )
      (?: {_IN_LINK} | \( {_IN_LINK}* \) | \[ {_IN_LINK}* \] )+ (?<! [.,;:!?'’*] )
    | [A-Za-z0-9] [A-Za-z0-9_.+%'\-]{{0,63}}+ @ [\w\-]+ (?: \.[\w\-]+ )+
    | (?: @ _* | \# (?=\d*\p{{L}}) | \b[ru]/ (?=\w\w) ) [\p{{L}}\p{{N}}]
      [\w--{_UNSPACED}]* (?: (?: [@\-] | \.(?!\p{{Lu}}) | ['’](?=s\b) ) \w+ )*
    | : [a-z] [a-z0-9_+\-]{{1,40}} : (?!\w)      # :tada:
) | < (?: a?:\w+: | @[!&]? | \# ) \d+ >        # a chat's own emoji, mentions and channels
"""
WORD = regex.compile(
    rf"""( {_ADDRESS} | {_LETTERS} (?: {_INNER_MARK} {_LETTERS} )*
    | [\p{{Katakana}}ー]+ | {_UNSPACED} )""",
    regex.VERBOSE | regex.V1,
)
LAST_WORD = re.compile(r"(?:\w[\w'’\-]*)?$")  # of a text that is still being written; may be empty
_LETTER = regex.compile(r"\X")  # with its accents
_PICTURE = regex.compile(r"((?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X)")
SMILEY = re.compile(r"[:;=]-?[()]+")
_UNSPACED_WORD = regex.compile(_UNSPACED)
_PAIRED_MARKS = str.maketrans("", "", "\"'“”„‘’«»()[]{}「」『』（）_ ")
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\ufeff]")
_ASCII_CONTROLS = bytes(code for code in range(128) if _CONTROLS.match(chr(code)))
_PRINTABLE_ASCII = bytes(code for code in range(128) if code not in _ASCII_CONTROLS)
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def check_tokenizer(name: str) -> Tokenizer:
    for tokenizer in TOKENIZERS:
        if name == tokenizer:
            return tokenizer
    raise FstGenError(f"There is no tokenizer {name!r}. Choose from {', '.join(TOKENIZERS)}.")


def clean(text: str) -> str:
    """The text with composed accents, and without characters that a terminal would obey."""
    if "\x1b" in text:
        text = _COLOUR_CODES.sub("", text)
    if text.isascii():  # several times quicker
        return text.encode().translate(None, _ASCII_CONTROLS).decode()
    # Bytes are sifted several times as fast as characters are searched.
    unusual = text.encode(errors="replace").translate(None, _PRINTABLE_ASCII).decode()
    for control in set(_CONTROLS.findall(unusual)):
        text = text.replace(control, "")
    return unicodedata.normalize("NFC", text)


def unit_of_length(tokenizer: Tokenizer) -> str:
    return {"paper": "tokens", "letters": "letters"}.get(tokenizer, "words")


def split_tokens(phrase: str, tokenizer: Tokenizer) -> list[str]:
    """The tokens of a short phrase, with no regard to sentences."""
    if tokenizer == "paper":
        return PAPER_TOKEN.findall(clean(phrase))
    if tokenizer == "letters":
        return _LETTER.findall(" ".join(clean(phrase).split()))
    return [token for piece in WORD.split(clean(phrase)) if (token := piece.strip())]


def is_word(token: str) -> bool:
    return token[:1].isalnum() or any(map(str.isalnum, token))


def fold(token: str) -> str:
    """The form that tokens are compared in: `Don’t` is `don't`, and `,"` is a comma."""
    if is_word(token):
        return fold_letters(token)
    return token if SMILEY.fullmatch(token) else token.translate(_PAIRED_MARKS) or token


def fold_letters(text: str) -> str:
    return text.casefold().replace("’", "'")


def folded_pieces(token: str) -> tuple[str, ...]:
    """What phrases are matched by: the folded token or, in a run of marks, each emoji apart."""
    if token.isascii() or is_word(token) or not _PICTURE.search(token):
        return (fold(token),)
    pieces = _PICTURE.split(token.replace("\ufe0f", ""))  # which only asks for colour
    return tuple(fold(piece.strip()) for piece in pieces if piece.strip())


def folded_tokens(phrase: str, tokenizer: Tokenizer) -> tuple[str, ...]:
    return tuple(p for token in split_tokens(phrase, tokenizer) for p in folded_pieces(token))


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
