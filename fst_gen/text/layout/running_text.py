"""From a source's text to its running text, with one notice of what was left out."""

import logging

from fst_gen.errors import FstGenError
from fst_gen.text.layout import lines
from fst_gen.text.layout.headings import without_headings
from fst_gen.text.layout.markers import NAMES, LeftOut, without_marked
from fst_gen.text.layout.scripts import without_directions, without_labels
from fst_gen.text.tokens import clean, is_word

log = logging.getLogger("fst_gen")


def running_text(text: str, name: str, *, by_line: bool, keep_headings: bool) -> str:
    """Clean text. If it is read `by_line`, only markup can say that a line is not part of it."""
    left_out = LeftOut()
    if not keep_headings:
        text = without_marked(text, left_out)
    text = lines.without_glosses(text)
    if not by_line:
        if lines.look_like_texts(text):
            log.warning(
                "%s: few of its lines end a sentence, so they run on. If each line is a text of "
                "its own, use --tokenizer lines.",
                name,
            )
        text = lines.in_paragraphs(text)
        if not keep_headings:
            text, is_script = without_labels(without_directions(text, left_out), left_out)
            text = without_headings(text, left_out, is_script=is_script)
        text = lines.mended(text)
    if counts := [f"{n:,} {NAMES[kind][n > 1]}" for kind, n in sorted(left_out.items()) if n]:
        if not is_word(text):
            raise FstGenError(f"{name}: it has only {', '.join(counts)}. Add --keep-headings.")
        log.warning("%s: left out %s. --keep-headings keeps them.", name, ", ".join(counts))
    return clean(text)
