"""Guards: the conditions that a grammar sets on a record, tested on many records at once."""

import itertools
import operator
import re
from decimal import Decimal

import numpy as np

from fst_gen.arrays import Bools
from fst_gen.authors.grammar.articles import takes_an
from fst_gen.authors.grammar.batch import STOPS, Batch, comparable, in_doubt
from fst_gen.authors.grammar.conditions import AnyCondition, Condition, Either
from fst_gen.authors.grammar.locales import plural_form
from fst_gen.authors.grammar.syntax import Quoted
from fst_gen.text.dates import as_date
from fst_gen.text.numbers import as_number, unit_of
from fst_gen.text.records import FieldPath, Value, as_list

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DIGIT = re.compile(r"\d")

Side = tuple[FieldPath, Value]
"""One side of a comparison. An empty path stands for the grammar's own text."""


class Judge:
    """Answers conditions about a batch of records."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self._answers = batch, dict[AnyCondition, Bools]()

    def answers(self, condition: AnyCondition) -> Bools:
        if condition not in self._answers:
            if isinstance(condition, Either):
                found = np.zeros(len(self.batch), bool)
                for way in condition.ways:
                    found |= np.all([self.answers(each) for each in way], axis=0)
                found ^= condition.negated
            else:
                combinations, which = self.batch.combinations(condition.paths)
                found = np.array([self._answer(condition, *v) for v in combinations], bool)[which]
            self._answers[condition] = found
        return self._answers[condition]

    def _answer(self, condition: Condition, value: Value, *others: Value) -> bool:
        if condition.test == "is given":
            return bool(value) != condition.negated
        if condition.test == "holds":
            is_false = isinstance(value, str) and value.lower() == "false"
            return (bool(value) and not is_false) != condition.negated
        if condition.test == "takes form" and value == []:
            value = "0"
        if not (value and all(others)):
            return False
        return self._passes(condition, value, others) != condition.negated

    def _passes(self, condition: Condition, value: Value, others: tuple[Value, ...]) -> bool:
        path, test, batch = condition.path, condition.test, self.batch
        if test == "takes form":
            form, forms = (int(str(operand)) for operand in condition.operands)
            count = self._amount(path, value)
            number = max(batch.numbers(path, count), key=abs, default=None)
            return plural_form(batch.usage.locale, count, number, forms) == form
        if test == "takes an":
            return takes_an(batch.printable(path, value))
        if test == "ends in a stop":
            return batch.printable(path, value).endswith(tuple(STOPS))
        texts = [text for text in condition.operands if isinstance(text, str)]
        texts += [f'"{text}"' for text in texts if isinstance(text, Quoted) and test[0] in "=c"]
        sides: list[Side] = [((), text) for text in texts]
        sides += zip(condition.paths[1:], others, strict=True)
        if test == "contains":
            return self._contains((path, value), [comparable(str(part)) for _, part in sides])
        return any(self._compare(test, (path, value), other) for other in sides)

    def _contains(self, whole: Side, parts: list[str]) -> bool:
        """A list holds items, and a text holds any part. Semicolons may be either: words decide."""
        path, value = whole
        items = [comparable(str(item)) for item in as_list(value)]
        if not isinstance(value, str) or path[-1] in self.batch.usage.lists:
            return any(part in items for part in parts)
        found = [(part, item) for item in items for part in parts if part in item]
        if not (found and self.batch.holds_lists(path)):
            return bool(found)
        return any(_has_whole_words(item, part) for part, item in found)

    def _compare(self, test: str, *sides: Side) -> bool:
        (_, value), (_, other) = sides
        if test == "==" and comparable(str(value)) == comparable(str(other)):
            return True
        compare = _ORDERINGS.get(test, operator.eq)
        texts = [self._amount(*side) for side in sides]
        if test == "==" and not all(type(text) is not str or _DIGIT.search(text) for text in texts):
            return False
        first, second = dates = [as_date(text) for text in texts]
        if first and second:
            has_times = all(":" in text for text in texts)
            return bool(
                compare(first, second) if has_times else compare(first.date(), second.date())
            )
        numbers = [self._numbers(path, text) for (path, _), text in zip(sides, texts, strict=True)]
        units = set(map(unit_of, texts)) - {""}
        if test == "==" and len(units) > 1:
            return False
        if all(numbers) and len(units) > 1:
            problem = f"is {texts[0]!r}, and is compared with {texts[1]!r}. Use one unit for both"
            raise self.batch.error(*sides[0], problem)
        outcomes = {bool(compare(*pair)) for pair in itertools.product(*numbers)}
        needed = "a date. Write it like 2031-05-03" if any(dates) else ""
        for side, text, found, date in zip(sides, texts, numbers, dates, strict=True):
            if len(found) > 1 and len(outcomes) > 1:
                raise self.batch.error(*side, in_doubt(text, found))
            is_unfit = not (date if needed else found) and test != "==" and side[0]
            if is_unfit and comparable(text) not in self.batch.usage.words:
                needed = needed or "a number. Write it like 1234.5"
                raise self.batch.error(*side, f"is {text!r}, but {test} needs {needed}")
        return any(outcomes)

    def _numbers(self, path: FieldPath, text: str) -> set[Decimal]:
        if path:
            return self.batch.numbers(path, text)
        return set() if (number := as_number(text)) is None else {number}

    def _amount(self, path: FieldPath, value: Value) -> str:
        """The value itself or, for a list, its length."""
        if isinstance(value, str) and not (path and path[-1] in self.batch.usage.lists):
            return value
        return str(len(as_list(value)))


def _has_whole_words(text: str, part: str) -> bool:
    edges = [r"\b" * letter.isalpha() for letter in (part[:1], part[-1:])]
    return bool(re.search(re.escape(part).join(edges), text))
