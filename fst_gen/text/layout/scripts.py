"""Speaker labels and stage directions, in plays, screenplays and transcripts."""

import re
from collections import Counter
from itertools import pairwise

from fst_gen.text.layout.markers import DIRECTION, LABEL, PROSE, LeftOut
from fst_gen.text.stops import OPENERS, TITLES
from fst_gen.text.tokens import ENDS

_UPPER, _LOWER = "A-ZÀ-ÖØ-ÞА-ЯЁΑ-Ω", "a-zß-öø-ÿа-яёά-ω"
_IN_CAPITALS = (
    rf"(?:(?:MRS?|MS|DR|ST)\. |\d )?[{_UPPER}][{_UPPER}'’-]+"
    rf"(?:,? (?:[{_UPPER}'’-]+|\d+|and|&)){{0,4}}"
)
_NAME = rf"[{_UPPER}][{_LOWER}'’-]*(?:\.? (?:[{_UPPER}][\w'’-]*|\d+)){{0,2}}"
_HOW = r"(?:,? ?[(\[][^()\[\]\n]{1,80}[)\]])?"  # as in "ANN (softly):"
_TIME = r"(?:[(\[]?\d\d?:\d\d(?::\d\d)?[)\]]? )?"
# The ways of labelling, each with the most characters of text to one label. Prose can look like
# the last by chance, so that one has to be everywhere.
_STYLES = (
    (
        re.compile(rf"\n[ \t]*+_?({_IN_CAPITALS}){_HOW}(?:[.:]_?(?=\s)|(?=[ \t]*\n ?[ \t]*\S))"),
        3000,
    ),
    (re.compile(rf"\n[ \t]*+{_TIME}({_NAME}){_HOW}:(?=\s)"), 1500),
    (re.compile(rf"\n\n[ \t]*+_?({_NAME})\._?(?=[ \t]*\n?[ \t]*\S)(?=\s)"), 400),
)
_SURELY_A_SCRIPT = 200  # labels, however much other text there is
_NOT_NAMES = {
    *OPENERS - {"A"},
    *TITLES,
    *"Yes Oh Ah Well OK Okay Ok Sure Right Thanks Sorry Maybe Good Fine Yeah Hi Hello Wow".split(),
    *"YES NO INT EXT".split(),
}
_DIVISION = re.compile(
    r"(?i)(act|scene|chapter|book|part|section|step|day|figure|table)\b|[IVXL]+$"
)

_BRACKETS = r"\[(?:[^\[\]\n]++|\n(?!\s*\n)|\[[^\[\]]{0,200}\]){1,40}+\]"
_AUDIENCE = re.compile(r"\((?i:applause|laughter|laughs|cheers|inaudible|crosstalk|pause)\.?\)")
_MOVES = r"(?:Enter|Re-enter|Exit|Exeunt|Manet|Flourish|Alarums?|Curtain|INT\.|EXT\.)(?!\w)"
# Few texts need these, so they are compiled on use.
_AS_IT_STARTS = r"\s*+_?(?:\([^()]{1,300}\)|\[[^\[\]]{1,300}\])_?[.:]?"
_DIRECTION_IN_SCRIPT = (
    rf"\n\n[ \t]*+_?(?:{_MOVES}|\[).*(?:\n[ \t]*\S.*){{0,5}}(?=\n\s*\n|\s*\Z)"  # a paragraph
    r"|\n[ \t]*+_?\([^()]{1,600}\)[_.]*(?=[ \t]*(?:\n|\Z))"  # lines in parentheses
    rf"|\.(?:\s{{2,}}+|\n|\s*\[)_?(?:Exit(?: [A-Z].{{0,40}})?|Exeunt.{{0,60}})[._]*(?=\n|\Z)"
    rf"|[.!?] \(_?[A-Z][^()]{{1,200}}\.?_?\)(?=\s+[^\sa-z]|\s*\Z)"  # between sentences
    r"|[.!?]\s+\[_?[A-Z][^\[\]\n]{1,70}(?=\n\s*\n|\s*\Z)"  # old editions close no bracket
)
# A direction may have stood in the middle of a sentence.
_BROKEN_SENTENCE = (
    rf"\n(?<=[{_LOWER},;]\n)\s*\n(?=[{_UPPER}]?[{_LOWER} '][^\n]*\n?[^\n]*[{ENDS},;:])"
)


def without_directions(text: str, left_out: LeftOut) -> str:
    """Remove what stands in square brackets on its own lines or, briefly, between sentences."""

    def kept(found: re.Match[str]) -> str:
        before = text[max(found.start() - 80, 0) : found.start()].rstrip(" \t_")
        after = text[found.end() : found.end() + 80].lstrip(" \t_")
        words = found[0].strip("[]()_").split()
        alone = before[-1:] in ("", "\n", PROSE) and after[:1] in ("", "\n")
        between = before.rstrip("\"”'’\n")[-1:] in f"{ENDS}:" or before.endswith("\n\n")
        most = 25 if found[0].endswith(".]") else 8
        is_brief = 0 < len(words) <= most and words[0][0].isalpha() and words != ["sic"]
        goes_on = after[:1].islower() or after[:1] in tuple("(,;.")
        between &= text[found.start() - 1 : found.start()] in ("", " ", "\n", "_")
        if not (alone or (between and is_brief and not goes_on)):
            return found[0]
        left_out[DIRECTION] += 1
        return ""

    return _AUDIENCE.sub(kept, re.sub(_BRACKETS, kept, text) if "[" in text else text)


def without_labels(text: str, left_out: LeftOut) -> tuple[str, bool]:
    """The text with each speech as a paragraph, and whether it is a script at all."""
    text = f"\n\n{text}"
    for style, max_chars in _STYLES:
        labels = [found for found in style.finditer(text) if _could_name(found[1])]
        if _are_speakers(labels, text, max_chars):
            break
    else:
        return text, False
    left_out[LABEL] += len(labels)
    speeches = [text[: labels[0].start()]]
    for label, following in pairwise([*labels, None]):
        assert label is not None
        speech = text[label.end() : following.start() if following else None]
        if how := re.match(_AS_IT_STARTS, speech):
            left_out[DIRECTION] += 1
        speeches.append(speech[how.end() if how else 0 :].lstrip())
    # The marker keeps a speech that starts with "Enter" from being taken for a direction.
    text, count = re.subn(_DIRECTION_IN_SCRIPT, _stop_before, f"\n\n{PROSE}".join(speeches))
    left_out[DIRECTION] += count
    return re.sub(_BROKEN_SENTENCE, "\n", text), True


def _stop_before(direction: re.Match[str]) -> str:
    return direction[0][0]


def _could_name(label: str) -> bool:
    return label not in _NOT_NAMES and not _DIVISION.match(label)


def _are_speakers(labels: list[re.Match[str]], text: str, max_chars: int) -> bool:
    """Speakers take turns, so at least two of the names come back."""
    again = [count for count in Counter(label[1] for label in labels).values() if count > 1]
    if text[:10_000].isupper() or len(labels) < 3 or 2 * sum(again) < len(labels):
        return False
    take_turns = len(again) > 1 or (len(labels) <= 6 and len(labels) > sum(again))
    enough = sum(again) * max_chars >= len(text)
    return take_turns and (enough or (max_chars > 400 and sum(again) >= _SURELY_A_SCRIPT))
