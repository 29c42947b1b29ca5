"""Whether a mark that could end a sentence does, judged by the words around it."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from fst_gen.arrays import Bools, Ints, distinct
from fst_gen.text.interning import Forms
from fst_gen.text.tokens import SURE_ENDS, UNSPACED_ENDS

BREAK = "\0"  # stands for a paragraph end; `clean` has removed any that the text had

# Words whose full stop does not end a sentence: never, unless a usual opener follows, and
# unless something other than a number follows.
TITLES = frozenset(
    "Mr Mrs Ms Mx Messrs Dr Drs Prof Rev Hon Gen Col Capt Lt Lieut Sgt Cpl Pvt Maj Adm Cmdr Gov "
    "Sen Rep Pres Supt Insp Mt Mme Mlle Mgr Sra Srta Dra Dott Hr Fr MR MRS DR mr mrs dr vs cf "
    "e.g i.e E.g I.e viz bzw vgl ggf sog ул им проф".split()
)
ABBREVIATIONS = frozenset(
    "etc al approx Jr Sr St st Inc inc Ltd ltd Co co Corp corp Bros Dept dept Univ Assn Ave ave "
    "Blvd Rd rd Ft Esq ft lb lbs oz tsp tbsp hr hrs yr yrs Ph.D govt incl esp v Jan Feb Aug Sep "
    "Sept Oct Nov Dec Tue Tues Thu Thurs Fri Ala Ariz Calif Colo Conn Fla Ga Kan Ky Md Mich Minn "
    "Mont Neb Nev Okla Tenn Tex Va Vt Wis Wyo usw ca evtl inkl Str г гг др руб".split()
)
_BEFORE_NUMBERS = frozenset(
    "No Nos no nos Nr Vol vol Vols Fig fig Figs Eq eq Ch ch Chap chap Sec sec Art art Abs Ref p pp "
    "c Tel tel ext est min max Op Mar Apr Jun Jul pág стр рис с".split()
)
OPENERS = frozenset(
    "The This That These Those There Then I We You He She It They My Our His Her Their But And "
    "So Yet In On At If When What Why How Who An As After For No Now A Your Its Here Where Which "
    "While However Although Though Because Since Before Some Many Most All Every Each Both Nobody "
    "Everyone Nothing Not Do Did Does Is Are Was Were Please Let Thus Also Still Later To With "
    "It's I'm I'll I've We're That's Don't Der Die Das Er Sie Es Wir Ich Dann Он Она Это".split()
)
_INITIALS = re.compile(r"[^\W\d](\.[^\W\d])+|[A-HJ-ZÀ-ÞА-Ю]")
_LIKE_ABBREVIATION = re.compile(r"\d+|[A-Z][a-z]{1,4}|[b-df-hj-np-tv-xz]+")
_LIST_NUMBER = re.compile(r"\d{1,2}(\.\d{1,2})*|[a-h]|[IVX]{2,5}|[ivx]{1,4}")
# Many languages write an ordinal with a full stop, but only German has a capital after it.
_BEFORE_ORDINALS = frozenset(
    "am im vom zum zur beim ins der die das dem den des Am Im Vom Zum Der Die Das Den".split()
)
_AFTER_ORDINALS = frozenset(
    "Januar Jänner Februar März Mai Juni Juli Oktober Dezember Jahrhundert Jahrhunderts "
    "Geburtstag Auflage Stock Platz Klasse".split()
)


class _Surroundings:
    """Tests on the forms that stand some way from each of the given places."""

    def __init__(self, labels: Ints, places: Ints, forms: Forms) -> None:
        self._forms, self._label_of = forms.by_label, forms
        self._labels = {shift: labels.take(places + shift, mode="clip") for shift in range(-3, 3)}

    def passes(self, shift: int, test: Callable[[str], object]) -> Bools:
        """Each distinct form is tested once."""
        present = distinct(self._labels[shift]).tolist()
        return self._is_one_of(shift, [label for label in present if test(self._forms[label])])

    def among(self, shift: int, forms: Iterable[str]) -> Bools:
        return self._is_one_of(shift, list(filter(None, map(self._label_of.get, forms))))

    def _is_one_of(self, shift: int, labels: list[int]) -> Bools:
        is_listed = np.zeros(len(self._forms), bool)
        is_listed[labels] = True
        return is_listed[self._labels[shift]]

    def given(self, chosen: Bools, shift: int, test: Callable[[str], object]) -> Bools:
        """`chosen & passes(shift, test)`, and quicker where few are chosen."""
        passes = chosen.copy()
        near = self._labels[shift][chosen].tolist()
        passes[chosen] = [bool(test(self._forms[label])) for label in near]
        return passes


def reader_would_stop(labels: Ints, places: Ints, forms: Forms) -> Bools:
    """Whether each of the marks at `places`, which could end a sentence, does."""
    near = _Surroundings(labels, places, forms)
    certain = near.passes(0, re.compile(f"[{BREAK}{SURE_ENDS}{UNSPACED_ENDS}]").search)
    full_stop = near.passes(0, lambda mark: mark.startswith(". ") and ". ." not in mark)
    abbreviated = _is_abbreviation(near) | _is_ordinal(near)

    # `Oh! how nice` and `"Tom!" said she` go on, unless the writer uses no capitals at all.
    lower_next = near.passes(1, lambda word: word[0].islower())
    doubtful = near.given(full_stop & lower_next, -1, _LIKE_ABBREVIATION.fullmatch)
    starts_lower = lower_next[full_stop & ~abbreviated & ~doubtful]
    uses_capitals = np.append(starts_lower, forms.by_label[labels[1]][0].islower()).mean() < 0.5
    goes_on = lower_next & (uses_capitals | near.passes(0, lambda m: m[:2] not in ("! ", "? ")))
    # These capitals and digits are no sign of a new sentence: "well . . . I", "N°. 7".
    goes_on |= near.given(near.among(0, {" . . . ", " ... ", "... ", "… "}), 1, "I".__eq__)
    goes_on |= near.given(near.among(0, {"°. "}), -1, "Nn".__contains__)

    stops = certain | np.where(full_stop, ~(abbreviated | doubtful & uses_capitals), ~goes_on)
    # "1." is no sentence, but the start of one.
    one_word = np.diff(places[stops], prepend=0) == 2
    alone = np.zeros_like(stops)
    alone[stops] = one_word
    alone = near.given(alone & ~certain, 0, lambda mark: mark.startswith((". ", ".) ")))
    stops[near.given(alone, -1, _LIST_NUMBER.fullmatch)] = False
    return np.asarray(stops)


def _is_abbreviation(near: _Surroundings) -> Bools:
    # No other word is short enough, or has a stop inside, to be initials.
    short = near.passes(-1, lambda word: len(word) == 1 or "." in word)
    letter = near.given(short, -1, _is_letter)
    no_opener = ~near.among(1, OPENERS)
    return (
        near.among(-1, TITLES)
        | (near.among(-1, ABBREVIATIONS) | near.given(short, -1, _INITIALS.fullmatch)) & no_opener
        | near.given(near.among(-1, _BEFORE_NUMBERS), 1, lambda word: word[0].isdigit())
        # "Mary I. Jones", unlike "So did I."
        | near.given(near.among(-1, {"I"}) & no_opener, -2, _is_name)
        # Spaced abbreviations, as in "z. B." and "т. е.".
        | near.given(near.given(letter, 1, _is_letter), 2, ". ".__eq__)
        | near.given(near.given(letter & no_opener, -2, ". ".__eq__), -3, _is_letter)
    )


def _is_ordinal(near: _Surroundings) -> Bools:
    number = near.passes(-1, lambda word: len(word) < 4 and word.isdigit())
    number = near.given(number, 1, lambda word: word not in OPENERS)
    after_article = near.given(near.given(number, -2, _BEFORE_ORDINALS.__contains__), -3, _not_i)
    return after_article | near.given(number, 1, _AFTER_ORDINALS.__contains__)


def _not_i(word: str) -> bool:
    """English has "I am 18." """
    return word not in ("I", "i")


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isalpha() and word != "I"


def _is_name(word: str) -> bool:
    return word.istitle() and word not in OPENERS
