"""Headings, tables of contents and lists of characters, where no markup points them out."""

import re

from fst_gen.text.layout.lines import ends_sentence
from fst_gen.text.layout.markers import HEADING, PROSE, LeftOut
from fst_gen.text.sentences import PARAGRAPH_END

_NUMBER = (
    r"(?:\d+|[IVXLC]+|(?i:(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|\w+teen(?:th)?|(?:twen|thir|for|fif)t(?:y|ieth)(?:-\w+)?|first|second|third|last"
    r"|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th|premier)))\b"
)
_DIVISION = re.compile(
    r"(?:(?i:chapter|act|scene|canto|stave|kapitel|chapitre|cap[ií]tulo|capitolo|глава)"
    rf"|BOOK|PART|VOLUME|LETTER) +{_NUMBER}(?: *$| *[.:—–-]|, (?i:scene)| +[A-Z])|SCENE[.:]"
    r"|(?:Preface|Foreword|Prologue|Epilogue|Introduction|Contents|[IVXL]{2,}|\d{1,3}(?=\.?$))\.?$"
    r"|第[\d一二三四五六七八九十百]+[章回幕]"
)
_CONTENTS = re.compile(r"(?i)\W*((table|list) of )?(contents|illustrations)\W*")
_CAST = re.compile(
    r"(?i)\W*(dramatis person(ae|æ)|(the )?(cast( of characters)?|characters|persons)"
    r"( represented| (of|in) the (play|drama))?)\W*"
)
_PAGE_NUMBER = re.compile(r"(?:[.·] ?[.·] ?[.·]\s*|\s\s|\t)(?:\d+|[ivx]+)$")
_LONG_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]{4,}")
_SMALL_WORDS = frozenset("with from into upon over that about under after among against".split())
_MAX_WORDS = 12
_MAX_CHARS = 5000  # of a table of contents in one paragraph
_MAX_CAST_PARAGRAPHS = 80
# The shares of a text that must be punctuated prose: before a line in capitals or in title case
# is taken for a heading, and before any short line with no stop is.
_PROSE_FOR_TITLES, _PROSE_FOR_BARE_LINES = 0.5, 0.9


def without_headings(text: str, left_out: LeftOut, *, is_script: bool) -> str:
    paragraphs = [part for part in map(str.strip, PARAGRAPH_END.split(text)) if part]
    closed = [ends_sentence(part) or part[-1] in ":," for part in paragraphs]
    prose = sum(len(part) for part, is_closed in zip(paragraphs, closed, strict=True) if is_closed)
    if not prose:
        return text
    open_titles = [
        part for part, c in zip(paragraphs, closed, strict=True) if not c and _is_title(part)
    ]
    size, has_case = sum(map(len, paragraphs)), not text[:10_000].isupper()
    takes_titles = prose >= _PROSE_FOR_TITLES * size and has_case
    bare = closed.count(False) - len(open_titles)
    takes_bare = takes_titles and prose >= _PROSE_FOR_BARE_LINES * (
        size - sum(map(len, open_titles))
    )
    # Headings stand over paragraphs; among short posts, a line with no stop is one more post.
    takes_bare &= prose >= 120 * closed.count(True) or bare < len(paragraphs) / 50

    kept, index, follows_heading = [], 0, True
    while index < len(paragraphs):
        part, end = paragraphs[index], index
        if _DIVISION.match(part) and len(part) < 200 and _is_whole_heading(part):
            end = _end_of_list(paragraphs, index, is_script)
        elif takes_titles and (_is_title(part) or (takes_bare and _is_bare(part, follows_heading))):
            end = _end_of_list(paragraphs, index, is_script)
        elif has_case and (rest := _below_heading(part)):
            left_out[HEADING] += 1
            paragraphs[index] = rest
            continue
        if follows_heading := end > index:
            dropped = "\n".join(paragraphs[index:end]).split("\n")
            left_out[HEADING] += sum(any(map(str.isalnum, line)) for line in dropped)
        else:
            kept.append(part)
        index = max(end, index + 1)
    return "\n\n".join(kept)


def _is_whole_heading(part: str) -> bool:
    """Unlike "CHAPTER I" with the first sentence right below it."""
    return "\n" not in part or not ends_sentence(part) or len(part.partition("\n")[0]) > 55


def _is_title(part: str) -> bool:
    """Whether every line is in capitals or in title case, and reads like no sentence."""
    if len(part) > _MAX_CHARS or part[0] in f"{PROSE}\"“‘'«„—–-•*" or part[-1] in '!?,;"”…-—':
        return False
    if part[-1] in ".:" and not part.isupper() and not re.match(r"([IVXL]+|\d+)\. ", part):
        return False
    return all(map(_is_title_line, part.split("\n")))


def _is_title_line(line: str) -> bool:
    line = line.strip()
    if _PAGE_NUMBER.search(line) or _DIVISION.match(line) or not any(map(str.isalnum, line)):
        return True
    if line.isupper():
        return len(line) <= 80
    words = [word for word in _LONG_WORD.findall(line) if word not in _SMALL_WORDS]
    is_short = len(line.split()) <= _MAX_WORDS
    capitals = sum(word[0].isupper() for word in line.split())
    enough = capitals > (line[-1] == ".") + line[0].isupper() or line[-1] != "."
    return is_short and bool(words) and all(word[0].isupper() for word in words) and enough


def _is_bare(part: str, follows_heading: bool) -> bool:
    """A short line with no mark at its end, as "Getting started", or "by" below a title."""
    if len(part) > 80 or not (part[-1].isalnum() or part[-1] in "=)") or ends_sentence(part):
        return False
    line = part.rstrip("=\n").lstrip("#= ")
    starts_well = line[:1].isalnum() and (follows_heading or not line[0].islower())
    is_plain = not re.search(r"\n|[@/]|[:;]-?\)|[.!?] [A-Z].*[a-z] ", line[4:])
    return starts_well and is_plain and len(line.split()) <= 8


def _below_heading(part: str) -> str:
    """The rest of a paragraph, if its first line is a heading."""
    if not 0 < (cut := part.find("\n", 0, 60)) or part[0] == PROSE:
        return ""
    line, rest = part[:cut].rstrip(), part[cut:].lstrip()
    if underline := re.match(r"[=~-]{3,}\n", rest):
        return rest[underline.end() :].lstrip()
    in_capitals = line.isupper() and line[0].isalnum() and line[-1].isalnum() and len(line) > 3
    is_heading = _DIVISION.match(line) or line.startswith("# ") or (in_capitals and cut < 45)
    return rest if is_heading and not rest[0].islower() and not rest[:40].isupper() else ""


def _end_of_list(paragraphs: list[str], heading: int, is_script: bool) -> int:
    """The first paragraph after a heading, and after the contents or the cast that it heads."""
    end = heading + 1
    title = paragraphs[heading].partition("\n")[0]
    if is_script and _CAST.fullmatch(title):
        ahead = enumerate(paragraphs[end : end + _MAX_CAST_PARAGRAPHS], end)
        return next((index for index, part in ahead if _DIVISION.match(part)), end)
    if _CONTENTS.fullmatch(title):
        while end < len(paragraphs) and _is_entry(paragraphs, end):
            end += 1
    return end


def _is_entry(paragraphs: list[str], index: int) -> bool:
    """An entry has no stop, unless it is short and has others around it: "Who Goes There?"."""
    part = paragraphs[index]
    if part[0] == PROSE or part[-1] in ",;:":
        return False
    if not ends_sentence(part):
        return len(part) < 200 or _is_title(part)
    goes_on = not all(map(ends_sentence, paragraphs[index + 1 : index + 3]))
    return len(part) < 50 and goes_on and not _DIVISION.match(paragraphs[index - 1])
