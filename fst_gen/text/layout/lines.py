"""What a line end means, and the repair of what typing and typesetting did to the prose."""

import re
from functools import cache
from itertools import pairwise

from fst_gen.text.layout.markers import PROSE
from fst_gen.text.stops import OPENERS, TITLES
from fst_gen.text.tokens import CLOSERS, ENDS, WORD

_SAMPLE_CHARS = 30_000  # enough to see how a text is laid out
_WORD_SAMPLE_CHARS = 1_000_000
_ENDS = tuple(ENDS)

_RUBY = r"｜([^｜《\n]+)《[^》\n]+》|(?<=\w)《[ぁ-ヿ]+》|［＃[^］\n]*］"
_HYPHEN_AT_END = re.compile(r"-(?<=[^\W\d_]-)[ \t]*\n[ \t]*(?=(\w+))")
_KEEP_HYPHEN = frozenset(
    "well ill self half non all so twenty thirty forty fifty sixty seventy eighty ninety "
    "old long short high low good full two three four five".split()
)
_AFTER_HANGING_HYPHEN = frozenset("and or und oder en och".split())  # "pre- and post-war"
_STOP_WITHOUT_SPACE = re.compile(r"\.(?<=[a-zß-ÿа-я]{2}\.)(?=([A-ZÀ-ÞА-Я][a-zß-ÿа-я']*)( \w)?)")
_FIRST_ITEM = re.compile(r"\n[ \t]*(?:([•⁃‣◦*-] ?)?(\d{1,2}|a)(\.\)|[.)])|([•⁃‣◦*-])) (?=\S)")
_MAX_ITEM_CHARS = 600


def ends_sentence(text: str) -> bool:
    return text.rstrip().rstrip(CLOSERS + " ").endswith(_ENDS)


def without_glosses(text: str) -> str:
    """Japanese readings, as in 朝《あさ》, and the typesetter's notes that come with them."""
    return re.sub(_RUBY, r"\1", text) if "《" in text or "＃" in text else text


def _inner_lines(text: str) -> list[str]:
    """A sample of the lines that have another right below them."""
    start = max(len(text) - _SAMPLE_CHARS, 0) // 2
    lines = [line.strip() for line in text[start : start + _SAMPLE_CHARS].split("\n")]
    return [line for line, below in pairwise(lines) if line and below]


def look_like_texts(text: str) -> bool:
    """Whether the lines are those of a song or a list: short, and hardly ever punctuated."""
    lines = _inner_lines(text)
    if len(lines) < 4 or sum(map(len, lines)) > 55 * len(lines):
        return False
    stops = sum(map(" ".join(lines).count, ENDS))
    is_bare = sum(line[-1].isalnum() for line in lines) >= 0.6 * len(lines)
    return is_bare and stops <= len(lines) / 5 and (not ends_sentence(text) or len(lines) > 7)


def in_paragraphs(text: str) -> str:
    """If the text has a sentence or a paragraph to a line, a blank line is put after each."""
    lines = _inner_lines(text)
    closed = sum(map(ends_sentence, lines))
    are_too_long_for_wrapped = sum(map(len, lines)) > 120 * len(lines)
    if len(lines) >= 8 and closed >= 0.85 * len(lines):
        return text.replace("\n", "\n\n")
    return text.replace("\n", "\n\n") if are_too_long_for_wrapped and closed else text


def mended(text: str) -> str:
    """Words that a line end split are joined; sentences and list items that ran together, split."""
    # A single character is found many times as quickly as two.
    text = _with_words_joined(text.replace("\xad\n", "") if "\xad" in text else text)
    return _with_items_apart(_STOP_WITHOUT_SPACE.sub(_spaced_stop, text))


def _with_words_joined(text: str) -> str:
    """The hyphen stays if the text, or else usage, suggests that the word has one."""

    @cache
    def words() -> set[str]:
        """Those that the text has whole."""
        chunks = set(_HYPHEN_AT_END.sub("=", text[:_WORD_SAMPLE_CHARS]).split())
        return {chunk.strip(CLOSERS + ENDS + ",;:(‘").lower() for chunk in chunks}

    def joint(found: re.Match[str]) -> str:
        start = text[max(found.start() - 40, 0) : found.start()].split()[-1].lower()
        head, tail = re.split(r"\W", start)[-1], found[1]
        if tail in _AFTER_HANGING_HYPHEN:
            return found[0]
        is_compound = (
            f"{head}-{tail}" in words()
            or f"-{head}" in start
            or head in _KEEP_HYPHEN
            or (len(head) > 3 and len(tail) > 3 and words() >= {head, tail})
        )
        return "-" if not tail.islower() or (is_compound and head + tail not in words()) else ""

    return _HYPHEN_AT_END.sub(joint, text)


def _spaced_stop(stop: re.Match[str]) -> str:
    """A space for "Monday.The gates", but none for "Jane.Doe@example.org" or "System.Console"."""
    before = stop.string[max(stop.start() - 200, 0) : stop.start()].split()[-1]
    before = before.lstrip(f"{PROSE}\"“'‘(")
    after = stop.string[stop.end() : stop.end() + 200].split()[0]
    if not before.replace("'", "").isalpha() or before in TITLES or len(WORD.findall(after)) > 1:
        return "."
    is_opener = stop[1] in OPENERS and after.rstrip(",") == stop[1]
    return ". " if is_opener or (before.islower() and len(before) > 3 and stop[2]) else "."


def _with_items_apart(text: str) -> str:
    """Each item of a list as a paragraph. One number or dash alone makes no list."""
    text, starts, position = f"\n{text}", [0], 0
    while first := _FIRST_ITEM.search(text, position):
        items, position = [first.start()], first.end()
        bullet, number, stop, lone_bullet = first.groups("")
        while True:
            number = number and (str(int(number) + 1) if number.isdigit() else chr(ord(number) + 1))
            label = f"{bullet}{number}{stop}{lone_bullet} "
            ahead = text[position : position + _MAX_ITEM_CHARS]
            item = re.search(rf"\n[ \t]*{re.escape(label)}", ahead)
            # Only where no line starts with the next number may it stand within this one.
            inline = ahead.partition("\n")[0].find(f" {label}") if number else -1
            if not item and inline < 0:
                break
            items.append(position + (item.start() if item else inline))
            position += item.end() if item else inline + len(label) + 1
        starts += items if len(items) > 1 else []
    return "\n\n".join(text[start:end] for start, end in pairwise([*starts, len(text)]))
