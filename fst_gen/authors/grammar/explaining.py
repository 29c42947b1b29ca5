"""Why a grammar has no text for a record."""

from dataclasses import replace

import numpy as np

from fst_gen.authors.grammar.expansion import Expansion
from fst_gen.authors.grammar.formulas import Formula, lineage, written
from fst_gen.authors.grammar.guards import Judge
from fst_gen.authors.grammar.syntax import Call, Grammar, Wording, changed_rules, rebuilt
from fst_gen.authors.grammar.template import expand
from fst_gen.errors import FstGenError
from fst_gen.machine.search import search
from fst_gen.machine.semiring import TROPICAL
from fst_gen.machine.sweep import least
from fst_gen.machine.table import Table
from fst_gen.text.records import FieldPath, Records


def no_wording(
    expansion: Expansion, judge: Judge, place: str, records: Records | None
) -> FstGenError:
    """`judge` is for the one record. The path on which it fails fewest conditions shows why."""
    grammar, name = expansion.grammar, expansion.grammar.source
    for rule, call in expansion.template(judge)[0].template.exhausted.items():
        lenient = Expansion(
            _with_repeats(grammar, rule),
            frozenset(),
            expansion.tokenizer,
            in_letters=expansion.in_letters,
        )
        if lenient.lattice(judge, stand_ins=True)[2].lattice.arcs:
            return FstGenError(
                f"{place}: <{rule}> ran out: <another {rule}>, at {call.place}, has no "
                f"alternative left. Add more to <{rule}>, or let one be said again."
            )
    (facts,), _ = expansion.facts_to_state(judge)
    causes = [_cause(path, judge, records) for path in _nearest_failures(expansion, judge, facts)]
    if causes:
        return FstGenError(
            f"{place}: {name} has no wording for this record, because "
            f"{' and '.join(dict.fromkeys(causes))}. "
            "Change the record, or add a wording for this case."
        )
    stating = f" that states just {', '.join(sorted(map(written, facts)))}" if facts else ""
    return FstGenError(
        f"{place}: {name} has no wording{stating}. Check that each once: fact "
        "can be said exactly once, and that each <another ...> has an alternative left."
    )


def _with_repeats(grammar: Grammar, rule: str) -> Grammar:
    def changed(wording: Wording) -> Wording:
        return tuple(
            replace(item, another=False)
            if isinstance(item, Call) and grammar.rules[item.name].name == rule
            else rebuilt(item, changed)
            for item in wording
        )

    return replace(grammar, rules=changed_rules(grammar.rules, changed))


def _nearest_failures(
    expansion: Expansion, judge: Judge, facts: frozenset[FieldPath]
) -> list[FieldPath]:
    grammar = expansion.grammar
    once = [grammar.path(fact) for fact in grammar.once]
    supposed = [facts, *(facts | {path} for path in once), frozenset(once)]
    template = expand(grammar, supposed, judge.batch.longest_list, in_letters=expansion.in_letters)
    failing = {g for g in template.all_guards() if g.test != "takes an" and not judge.answers(g)[0]}
    failed = [[guard for guard in guards if guard in failing] for guards in template.guards]
    # What an {else} rests on is blamed last, since the alternative before it says more.
    faults = [sum(1.5 if guard.test == "either" else 1 for guard in set(some)) for some in failed]
    lattice = template.lattice.with_cost(np.array(faults, float))
    fewest = least(lattice, lattice.cost)
    start = lattice.starts[fewest[lattice.starts].argmin()]
    paths = search(Table.of_totals(lattice, TROPICAL, fewest), start, {0: 0.0})
    return [path for arc in next(paths, []) for guard in failed[arc] for path in guard.paths]


def _cause(path: FieldPath, judge: Judge, records: Records | None) -> str:
    def value_at(path: FieldPath) -> object:
        return judge.batch.column(path).values[0]

    if value := value_at(path):
        return f"{written(path)} is {str(value)!r:.60}"
    path = next((source for source in list(lineage(path))[::-1] if not value_at(source)), path)
    if records and not isinstance(path[0], Formula) and path[0] not in records.fields:
        return f"no record has a field {path[0]}"
    return f"{written(path)} is empty"
