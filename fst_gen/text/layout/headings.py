"""Headings, tables of contents and lists of characters, where no markup points them out."""

import re

from fst_gen.text.layout.lines import ends_sentence
from fst_gen.text.layout.markers import HEADING, PROSE, LeftOut
from fst_gen.text.sentences import PARAGRAPH_END
from fst_gen.text.tokens import is_word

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
_SET_OFF = re.compile(r"#{1,6} .*|([=~-]{3,}\n)?.*\w.*\n[ \t]*[=~-]{3,}")  # as in Markdown
_CONTENTS = r"(?i)\W*((table|list) of )?(contents|illustrations)\W*"
_CAST = (
    r"(?i)\W*(dramatis person(ae|æ)|(the )?(cast( of characters)?|characters|persons)"
    r"( represented| (of|in) the (play|drama))?)\W*"
)
_PAGE_NUMBER = re.compile(r"(?:[.·] ?[.·] ?[.·]\s*|\s\s|\t)(?:\d+|[ivx]+)$")
_LONG_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]{4,}")
_SMALL_WORDS = frozenset("with from into upon over that about under after among against".split())
# Most paragraphs can be passed over at once: they start and end as sentences do.
_PLAINLY_PROSE = re.compile(
    rf"[\"“'‘{PROSE}]|(?!Chapter|Act |Scene|Canto|Stave)[A-Z][a-z',]* [a-z](?!.*\n[=~-])"
)
_PLAIN_ENDS = ".!?:\"”'’"
_MAX_WORDS = 12
_MAX_CHARS = 5000  # of a table of contents in one paragraph
_SHORT_POST_CHARS = 120
_MAX_CAST_PARAGRAPHS = 80
# The shares of a text that must be punctuated prose: before a line in capitals or in title case
# is taken for a heading, and before any short line with no stop is.
_PROSE_FOR_TITLES, _PROSE_FOR_BARE_LINES = 0.5, 0.9


def without_headings(text: str, left_out: LeftOut, *, is_script: bool) -> str:
    paragraphs = [*filter(None, map(str.strip, PARAGRAPH_END.split(text)))]
    has_case = not text[:10_000].isupper()
    if (trusted := _trusted_signs(paragraphs, has_case)) is None:
        return text
    takes_titles, takes_bare = trusted

    end = 0  # of the latest heading
    for index, part in enumerate(paragraphs):
        if index < end or (part[-1] in _PLAIN_ENDS and _PLAINLY_PROSE.match(part)):
            continue
        while has_case and (rest := _below_heading(paragraphs[index])):
            left_out[HEADING] += 1
            paragraphs[index] = rest
        part = paragraphs[index]
        if (
            (len(part) < 200 and (_DIVISION.match(part) or _SET_OFF.fullmatch(part)))
            or (takes_titles and _is_title(part))
            or (takes_bare and _is_bare(part, follows_heading=index == end))
        ):
            end = _end_of_list(paragraphs, index, is_script)
            dropped = "\n".join(paragraphs[index:end]).split("\n")
            left_out[HEADING] += sum(map(is_word, dropped))
            paragraphs[index:end] = [""] * (end - index)
    return "\n\n".join(filter(None, paragraphs))


def _trusted_signs(paragraphs: list[str], has_case: bool) -> tuple[bool, bool] | None:
    """Whether capitals show a heading in this text, and whether the lack of a stop does.

    None if no paragraph is punctuated, since then nothing sets a heading apart.
    """
    unclosed = [part for part in paragraphs if not (part[-1] in ".?!:," or ends_sentence(part))]
    size = sum(map(len, paragraphs))
    if not (prose := size - sum(map(len, unclosed))):
        return None
    if not has_case or prose < _PROSE_FOR_TITLES * size:
        return False, False
    bare = [part for part in unclosed if not _is_title(part)]
    # Headings stand over paragraphs; among short posts, a line with no stop is one more post.
    has_paragraphs = prose >= _SHORT_POST_CHARS * (len(paragraphs) - len(unclosed))
    are_rare = len(bare) < len(paragraphs) / 50
    is_prose = prose >= _PROSE_FOR_BARE_LINES * (prose + sum(map(len, bare)))
    return True, is_prose and (has_paragraphs or are_rare)


def _is_title(part: str) -> bool:
    """Whether every line is in capitals or in title case, and reads like no sentence."""
    if len(part) > _MAX_CHARS or part[0] in f"{PROSE}\"“‘'«„—–-•*" or part[-1] in '!?,;"”…-—':
        return False
    if part[-1] in ".:" and not part.isupper() and not re.match(r"([IVXL]+|\d+)\. ", part):
        return False
    return all(map(_is_title_line, part.split("\n")))


def _is_title_line(line: str) -> bool:
    line = line.strip()
    if _PAGE_NUMBER.search(line) or _DIVISION.match(line) or not is_word(line):
        return True
    if line.isupper():
        return len(line) <= 80
    if len(line.split()) > _MAX_WORDS:
        return False
    words = [word for word in _LONG_WORD.findall(line) if word not in _SMALL_WORDS]
    capitals = sum(word[0].isupper() for word in line.split())
    enough = capitals > (line[-1] == ".") + line[0].isupper() or line[-1] != "."
    return bool(words) and all(word[0].isupper() for word in words) and enough


def _is_bare(part: str, follows_heading: bool) -> bool:
    """A short line with no mark at its end, as "Getting started", or "by" below a title."""
    if len(part) > 80 or not (part[-1].isalnum() or part[-1] == ")") or ends_sentence(part):
        return False
    starts_well = part[0].isalnum() and (follows_heading or not part[0].islower())
    is_plain = not re.search(r"\n|[@/]|, \w+$|[:;]-?\)|[.!?] [A-Z].*[a-z] ", part[4:])
    return starts_well and is_plain and len(part.split()) <= 8


def _below_heading(part: str) -> str:
    """The rest of a paragraph, if its first line is a heading."""
    if not (cut := part.find("\n", 0, 60)) > 0 or part[0] == PROSE:
        return ""
    line, rest = part[:cut].rstrip(), part[cut:].lstrip()
    if underline := re.match(r"[=~-]{3,}\n", rest):
        return rest[underline.end() :].lstrip()
    in_capitals = line.isupper() and line[0].isalnum() and line[-1].isalnum() and len(line) > 3
    is_heading = _DIVISION.match(line) or _SET_OFF.fullmatch(line) or (in_capitals and cut < 45)
    is_heading = is_heading and (ends_sentence(rest) or len(rest) > 200)
    return rest if is_heading and not rest[0].islower() and not rest[:40].isupper() else ""


def _end_of_list(paragraphs: list[str], heading: int, is_script: bool) -> int:
    """The first paragraph after a heading, and after the contents or the cast that it heads."""
    end = heading + 1
    title = paragraphs[heading].partition("\n")[0]
    if is_script and re.fullmatch(_CAST, title):
        ahead = enumerate(paragraphs[end : end + _MAX_CAST_PARAGRAPHS], end)
        return next((index for index, part in ahead if _DIVISION.match(part)), end)
    if re.fullmatch(_CONTENTS, title):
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
