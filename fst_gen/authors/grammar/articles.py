"""Whether an English word takes "a" or "an", judged from its spelling."""

import re
import unicodedata
from functools import lru_cache

# A silent h; a y before a consonant, as in yttrium; and the "oo" and "oy" of other languages.
_SOUNDED_AS_VOWEL = re.compile(
    r"hour(?!i)|heir|honest|honou?r|hors\b|y[^aeiou]|uber|euler|ubuntu|udon|urdu|uzi\b|ulan|usain"
)
# Vowel letters that are sounded as "y" or "w": euro, one, user, unit, Ukraine. The negative
# prefix of "uninvited" and "unimportant" is not among them.
_SOUNDED_AS_CONSONANT = re.compile(
    r"eu|ew|once\b|one(?![ir])|oui|ukr|unanim|unary|uni(?![nm]|d(?!ir)|r)|u[bcfgklrstv][aeiouy]|u\b"
)
_LETTER_NAMED_WITH_VOWEL = "aefhilmnorsx"
# Capitals that open like an English word are read as one: NASA, FIFA, SMALL; but not SUV, FBI.
_READ_AS_WORD = re.compile(
    r"[^aeiou][aeiouy][a-z]{2}|(?:[fs]l|fr|rh|s[chkmnptw]r?|sch|sp[hl]|sq)[aeiouy][a-z]"
    r"|[aeio]|u[a-z]{4}"
)
# Spelling cannot tell RED from LED or SUV. Short words are few, and short initialisms are not.
_SHORT_WORDS = frozenset(
    "fab fad fan far fat fax fed fee few fig fin fir fit fix flu fly foe fog fox fry fun fur ham "
    "hat hay hem hen hex hi hip hit hob hoe hog hop hot hub hue hug hut lab lad lap law lax leg "
    "lid lie lip lit log lot low mad man map mat max men mid mix mob mom mop mud mug mum my nap "
    "net new nib no nod non nun nut rag ram rap rat raw ray red rib rig rim rip rod row rub rug "
    "rum run rye sad saw sea set sex shy sin sip sit six ski sky sly so sob son sow soy spa spy "
    "sub sum sun ugly undo urge urn".split()
)
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+|\d+")


@lru_cache(maxsize=4096)
def takes_an(text: str) -> bool:
    """True if `text` starts with a vowel sound. Leading marks, as in "£8", are passed over."""
    match = re.search(r"(?<![^\s(])[-\u2212](?=\d)|\d[\d,]*|[^\W\d_]+", _without_accents(text))
    if match is None:
        return False
    word, folded = match[0], match[0].lower()
    if number := _NUMBER.match(word):
        return _number_takes_an(number[0])
    is_initials = word[:2].isupper() and not (folded in _SHORT_WORDS or _READ_AS_WORD.match(folded))
    if len(word) == 1 or is_initials or not re.search("[aeiouy]", folded):
        return folded[0] in _LETTER_NAMED_WITH_VOWEL
    if _SOUNDED_AS_VOWEL.match(folded):
        return True
    return folded[0] in "aeiou" and not _SOUNDED_AS_CONSONANT.match(folded)


def _number_takes_an(number: str) -> bool:
    """Eight..., eleven and eighteen: alone, before "thousand" and up, or opening a year."""
    digits = number.replace(",", "")
    read_first_as_pair = len(digits) % 3 == 2 or len(number) == 4
    return digits[0] == "8" or (digits[:2] in ("11", "18") and read_first_as_pair)


def _without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
