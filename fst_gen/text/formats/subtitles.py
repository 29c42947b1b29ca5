"""SubRip and WebVTT: the words of the cues. A sentence may run over several of them.

A cue is whatever stands between a line of times and a blank line, in both formats. Times are not
needed, so files that a player would refuse for theirs are still read.
"""

import html
import re

from fst_gen.errors import FstGenError
from fst_gen.text.layout.markers import DIRECTION, LABEL, marked

_CUE = re.compile(r"(?m)^.*\d *--> *\d.*((?:\n(?!(?:\d+\n)?.*\d *--> *\d).+)*)")
_MARKUP = re.compile(r"<rt>.*?</rt>|</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}|[♪♫]")
_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()a-z]*[A-Z][^()a-z]*\)|(?m:^[- ]*\([^()]*\))")
_TURN = re.compile(r"(?m)^ *(?:[-–—](?!-)|>>+) *")
_SPEAKER = re.compile(r"(?m)^[A-ZÀ-Þ][A-ZÀ-Þ .'\d]{1,30}: *")


def prose_of_subtitles(text: str, name: str) -> str:
    cues = _CUE.findall(text)
    if not cues:
        raise FstGenError(f"{name}: it has no cues with times. If it is prose, name it .txt.")
    cues = [html.unescape(_MARKUP.sub("", cue)).strip() for cue in cues]
    if _WORD_TIME.search(text):
        # Automatic captions roll up, so each cue repeats a line of the one before.
        lines = [line.strip() for cue in cues for line in cue.split("\n") if line.strip()]
        cues = [line for line, last in zip(lines, ["", *lines], strict=False) if line != last]
    return "\n".join(map(_spoken, filter(None, cues)))


def _spoken(cue: str) -> str:
    """One line for each speaker."""
    turns = filter(str.strip, _TURN.split(cue))
    turns_marked = (
        _SOUND.sub(
            lambda sound: marked(DIRECTION, sound[0]),
            _SPEAKER.sub(lambda label: marked(LABEL, label[0]), turn),
        )
        for turn in turns
    )
    return "\n".join(" ".join(turn.split()) for turn in turns_marked)
