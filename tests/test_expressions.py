"""Derived values: `let`, `{= ...}`, their filters, locales, and the limits of the sandbox."""

import pickle
import re

import pytest
from document_oracles import listed, wordings

import fst_gen
from fst_gen.errors import FstGenError

GOALS = [
    {"Who": "Bo", "minute": 80, "own": False},
    {"Who": "al", "minute": 9, "own": True},
    {"Who": "Bo", "minute": 45},
]


def value(expression, locale="", **record):
    stated = f"locale: {locale}\n" * bool(locale)
    (text,) = wordings(f"{stated}<a> = {{= {expression}}} | {{else}} EMPTY", id=1, **record)
    return text.replace("\xa0", " ").replace("\u202f", " ")


@pytest.mark.parametrize(
    ("expression", "x", "text"),
    [
        ("x | round(1)", 3700.662251655629, "3700.7"),
        ("x | round", "2.5", "3"),
        ("x | round(2)", "2.675", "2.68"),
        ("x | round(1)", "-0.04", "0.0"),
        ("x | round(-2)", 1250, "1300"),
        ("x | round(0, 'floor')", "-2.5", "-3"),
        ("x + 0.2", "0.1", "0.3"),
        ("x + 0.2 == 0.3", "0.1", "true"),
        ("x / 3", 1, "0.333333"),
        ("x / 4", 10, "2.5"),
        ("x * 2", "4503599627370497", "9007199254740994"),
        ("x // 2 ~ ' ' ~ x % 2", -3, "-2 1"),
        ("x", "007", "007"),
        ("x == '007' and x == 7 and x | length == 3", "007", "true"),
        ("x * 2", "$1,200.50", "2401.00"),
        ("x + 1", "1\u202f204\xa0500,125 €", "1204501.125"),
        ("x | date('%F, 9%%')", "2031-05-03", "2031-05-03, 9%"),
        ("x | time('H.mm.ss')", "9:30:15", "9.30.15"),
        ("x + 1", "-20 000", "-19999"),
        ("x | number", 1234567.891, "1,234,567.891"),
        ("x | number(2)", 3.5, "3.50"),
        ("x | compact", 1_250_001, "1.3 million"),
        ("x | percent", 0.575, "58%"),
        ("x | percent(1)", "12%", "12.0%"),
        ("x | currency('EUR')", 1234.5, "€1,234.50"),
        ("x | currency", "£5", "£5.00"),
        ("(x * 2 + 1) | round | currency", "€5", "€11.00"),
        ("[x, x] | sum | abs | currency", "£5", "£10.00"),
        ("(x - 2) | abs | percent ~ ' ' ~ (x / 100) | percent", "12%", "10% 12%"),
        ("(x / x) | percent ~ ' ' ~ (50 * x / 100) | percent", "2%", "100% 100%"),
        ("'%r, %05.1f' | format(x, x)", "2.5", "2.5, 002.5"),
        ("x | currency('JPY')", 1234.5, "¥1,235"),
        ("x | currency('USD', 0)", -1234.5, "-$1,235"),
        ("x | map('ordinal') | join(' ')", [1, 2, 3, 11, 22, 113], "1st 2nd 3rd 11th 22nd 113th"),
        ("x | words", 1221, "one thousand two hundred twenty-one"),
        ("x | ordinal_words | capitalize", 21, "Twenty-first"),
        ("x | map('plural') | join(' ')", ["child", "Berry", "sheep"], "children Berries sheep"),
        ("'mouse' | plural(x)", 1, "mouse"),
        ("x | upper ~ x | lower ~ x | title", "éa b", "ÉA Béa bÉa B"),
        ("x.split()[-1].upper()", "Old Sue", "SUE"),
        ("'%03d' % x ~ '%.1f' | format(x)", 7, "0077.0"),
        ("'★' * x", 3, "★★★"),
        ("x | date", "2031-05-03", "May 3, 2031"),
        ("x | date('%A %-d %b')", "2031/5/3", "Saturday 3 May"),
        ("x | date('EEE d MMMM')", "2031-05-03T14:30:00Z", "Sat 3 May"),
        ("x | time", "2031-05-03 14:30", "2:30 PM"),
        ("x | as_date('%d/%m/%Y') | date('medium')", "03/05/2031", "May 3, 2031"),
        ("(x - '2031-04-30') ~ ' ' ~ (x + 30) ~ ' ' ~ x.year", "2031-05-03", "3 2031-06-02 2031"),
        ("x > '2031-12-01'", "2031/5/3", "false"),
        ("x | length", GOALS, "3"),
        ("x | sort(attribute='minute') | map(attribute='who') | join", GOALS, "alBoBo"),
        ("(x | selectattr('own') | first).who", GOALS, "al"),
        ("x | rejectattr('own') | sum(attribute='minute')", GOALS, "125"),
        ("(x | max(attribute='minute')).minute", GOALS, "80"),
        ("x | map(attribute='who') | unique | sort | join(', ')", GOALS, "al, Bo"),
        ("(x | groupby('who') | last).list | count", GOALS, "2"),
        ("x[1:] | length", GOALS, "2"),
        ("(x | sort)[:2] | join('/')", "10; 9; 100", "9/10"),
        ("x | count", "red", "1"),
        ("'red' in x", "bored; blue", "false"),
        ("x * 2", "", "EMPTY"),
        ("'Dr ' ~ x", "", "EMPTY"),
        ("x | round | number", "", "EMPTY"),
        ("5 / x", 0, "EMPTY"),
        ("x | default('n/a')", "", "n/a"),
        ("x | length", "", "0"),
        ("x | first", [], "EMPTY"),
        ("'no' if not x else 'yes'", "FALSE", "no"),
        ("x ~ '} | {'", "{= 1}", "{= 1}} | {"),
        ("{'a': 'one', 'b': 'two'}[x]", "b", "two"),
    ],
)  # fmt: skip
def test_expressions(expression, x, text):
    assert value(expression, x=x) == text


@pytest.mark.parametrize(
    ("locale", "expression", "text"),
    [
        ("de", "x | number(1)", "1.234,5"),
        ("de", "x * 2", "2469,0"),
        ("fr", "x | currency('EUR')", "1 234,50 €"),
        ("en-IN", "(x * 100) | currency", "₹1,23,450.00"),
        ("fr", "'2031-05-01' | date('full')", "jeudi 1 mai 2031"),
        ("fr", "1 | ordinal ~ ' ' ~ 2 | ordinal ~ ' ' ~ 80 | words", "1er 2e quatre-vingts"),
        ("de", "21 | words", "einundzwanzig"),
    ],
)
def test_a_locale_governs_formats(locale, expression, text):
    assert value(expression, locale, x=1234.5) == text


@pytest.mark.parametrize(
    ("locale", "forms", "counts", "taken"),
    [
        ("fr", "a | b", [0, 1, 1.5, 2, 1_000_000], "aaabb"),
        ("en", "a | b", [0, 1, "1.0", 2], "babb"),
        ("ru", "a | b | c", [1, 21, 2, 5, 11, 0], "aabccc"),
        ("pl", "a | b | c", [1, 21, 22, 12], "acbc"),
    ],
)
def test_a_locale_governs_agreement(locale, forms, counts, taken):
    grammar = f"locale: {locale}\n<a> = {{n: {forms}}}"
    texts = listed(fst_gen.compile_grammar(text=grammar, data=[{"n": n} for n in counts]))
    assert "".join(map(min, texts)) == taken


def test_a_currency_sign_outlives_a_let_and_is_the_locales_own():
    grammar = "locale: en_CA\nlet due = x * rate / 100\n<a> = {= due | currency}"
    assert set(wordings(grammar, x="€50", rate="10%")) == {"€5.00"}
    assert set(wordings(grammar, x="$50", rate="10%")) == {"$5.00"}


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("euros + pounds", "adds £ to €"),
        ("goals | join(', ')", "a record is not text"),
        ("[goals, goals] | join", "a list is not text"),
        ("'%s' | format(goals[0])", "a record is not text"),
        ("'a' | replace('a', goals)", "a list is not text"),
        ("day | date('YYYY-MM-dd')", "write y"),
        ("day | date('yyyy-MM-DD')", "write d"),
        ("day | date('%j')", "%j is none of"),
        ("day | date('dd/mm/yyyy')", "write M"),
    ],
)
def test_what_would_print_something_false_is_refused(expression, cause):
    with pytest.raises(FstGenError, match=cause):
        value(expression, euros="€5", pounds="£3", goals=GOALS, day="2024-12-30")


def test_a_guard_sees_the_currency_of_a_result():
    with pytest.raises(FstGenError, match="one unit"):
        wordings("let total = a + b\n<a> = {if total > €100} dear | {else} cheap", a="$60", b="$50")


def test_a_field_that_is_counted_agrees_with_its_count():
    assert set(wordings("<a> = {= x | count} {x: item | items}", x="tea")) == {"1 item"}


def test_a_locale_settles_a_number_that_its_column_does_not(tmp_path):
    (table := tmp_path / "a.csv").write_text("id;x\n1;2.500\n")
    assert set(
        listed(fst_gen.compile_grammar(text="locale: de\n<a> = {= x + 1}", data=table))[0]
    ) == {"2501"}
    with pytest.raises(FstGenError, match=r"a.csv:2: .*may mean 2500 or 2.5"):
        listed(fst_gen.compile_grammar(text="<a> = {= x + 1}", data=table))


def test_a_let_serves_guards_agreement_lists_and_once():
    grammar = """
        once: margin
        let margin = (home - away)
            | abs
        let late = goals | selectattr("minute", ">", 40) | sort(attribute="minute")
        <a> = [By {margin}.] ({if margin == 0} A draw.
              | {else} [Won by {margin} {margin: goal | goals}.])
              {each g in late: and} {g.who} \\({= g.minute | ordinal}\\)"""
    assert set(wordings(grammar, home=1, away=2, goals=GOALS)) == {
        "By 1. Bo (45th) and Bo (80th)",
        "Won by 1 goal. Bo (45th) and Bo (80th)",
    }


def test_a_let_may_take_the_name_of_its_field_and_keeps_its_precision():
    grammar = (
        "let back = x * 3\nlet x = x / 3\n<a> = {x} {= back | round(9)} {if x > 0.3333331} yes"
    )
    assert set(wordings(grammar, x=1)) == {"0.333333 1.000000000 yes"}


def test_a_formatted_value_states_its_field():
    grammar = "once: mass\n<a> = It is [{= mass | round} g] [a/an {= mass | int | words}-gram one]."
    assert set(wordings(grammar, mass=8.2)) == {"It is 8 g.", "It is an eight-gram one."}
    (text,) = fst_gen.compose(fst_gen.compile_grammar(text=grammar, data={"mass": 8.2})).best(1)
    assert text.extras["slots"][0]["field"] == "mass"


def test_an_expression_stands_wherever_a_field_may():
    grammar = "<a> = {if {= x | length > 1}} {{= x[:2]}: or} {{= x | length}: is | are} ok"
    assert set(wordings(grammar, x=["a", "b", "c"])) == {"a or b are ok"}
    assert set(wordings("<a> = {= field('Price (£)') * 2}", **{"Price (£)": 2})) == {"4"}


def test_a_word_that_a_guard_expects_is_no_fault_in_a_sum():
    grammar = "<a> = {if wind == calm} still | {else} {= wind * 2}"
    assert set(wordings(grammar, wind="Calm")) == {"still"}


def test_dates_compare():
    grammar = (
        "<a> = ({if end > {start}} later | {else} not) ({if end < 2031-02-01} early | {else} late)"
    )
    assert set(wordings(grammar, start="2031-1-9", end="2031-01-10")) == {"later early"}
    assert set(wordings(grammar, start="2031-02-01", end="2031-02-01T09:00")) == {"not late"}
    with pytest.raises(FstGenError, match=r"end is '10/01/2031', but . needs a date"):
        wordings(grammar, start="2031-01-09", end="10/01/2031")


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("<a> = x {= x +}", "grammar:1:9: in 'x +': unexpected"),
        ("<a> = {= x | rond}", "there is no filter 'rond'. Did you mean 'round'"),
        ("<a> = {= name * 2.5 + 1}", "record 1: 'name * 2.5 + 1' has no value, since 'SueSue' is"),
        ("<a> = {= name > 3}", "compares unlike values"),
        ("<a> = {= name | date}", "'Sue' is no date"),
        ("<a> = {= x | round(1, 2, 3)}", "has no value"),
        ("<a> = {= x | currency}", "currency needs the code"),
        ("<a> = {= nmae | upper}", "has no field 'nmae'. Did you mean 'name'"),
        ("<a> = {= [x, x]}", "Print it as {{= [x, x]}: and}"),
        ("let a = b\nlet b = a\n<a> = {a}", "is defined by itself"),
        ("let a = 1\nlet A = 2\n<a> = {a}", "grammar:2:1: A is already defined on line 1"),
        ("let a = x / 0\n<a> = {a}", "because a is empty"),
        ("locale: xx\n<a> = b", "grammar:1:1: there is no locale 'xx'"),
        ("locale: ru\n<a> = {x: a | b}", "ru has 3: as for 1 | 2 | 5"),
        ("<a> = {x: a | b | c}", "English has 2"),
        ("<a> = {x:.1f}", "{= x | round(1)}"),
        ("<a> = {x:,.2f}", "{= x | number(2)}"),
        ("<a> = {x:%d %B}", "{= x | date('%d %B')}"),
        ("<a> = {name: upper}", "{= name | upper}"),
        ("<a> = {name | upper}", "{= an expression | with filters}"),
    ],
)
def test_mistakes_are_named(grammar, message):
    with pytest.raises(FstGenError, match=re.escape(message)):
        wordings(grammar, x=3, name="Sue")


@pytest.mark.parametrize(
    "expression",
    [
        "x.__class__",
        "x['__class__']",
        "x | attr('__class__')",
        "[x] | map(attribute='__class__') | first",
        "[x] | map('attr', '__class__') | first",
        "'{0.__class__}'.format(x)",
        "lipsum(1)",
        "range(3) | list | join",
        "cycler.__init__.__globals__",
        "open('/etc/hostname').read()",
        "self",
        "x.upper",
        "d.now",
        "x }}{% include 'a' %}{{ x",
    ],
)
def test_nothing_but_the_record_can_be_reached(expression):
    with pytest.raises(FstGenError):
        wordings(f"<a> = {{= {expression}}}", x="a", d="2031-01-01")


DOUBLING = "".join(f"let a{n + 1} = a{n} ~ a{n}\n" for n in range(40))
NESTING = "".join(f"let a{n + 1} = [a{n}, a{n}, a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    "grammar",
    [
        *(
            f"<a> = {{= {expression}}}"
            for expression in [
                "9 ** (9 ** 9)",
                "'a' * 10 ** 10",
                "[1] * 10 ** 10",
                "'a' | center(10 ** 10)",
                "'a'.ljust(10 ** 10)",
                "'%9999999999d' % 1",
                "'%*d' | format(10 ** 10, 1)",
                "'%9999999999d' is odd",
                "1 | round(10 ** 9) | number(10 ** 9)",
                "('a' * 9000) | replace('a', 'a' * 9000)",
                "('a ' * 9000) | split | join('a' * 9000)",
                "('a ' * 9000) | split | map('replace', 'a', 'a' * 9000) | length",
                "'a'" + " | replace('a', 'aaaa')" * 40,
                "(" * 400 + "1" + ")" * 400,
                "1" + " + 1" * 9000,
                "'2031-01-01' + 10 ** 30",
            ]
        ),
        f"let a0 = 'a'\n{DOUBLING}<a> = {{= a40 | length}}",
        f"let a0 = 'a'\n{NESTING}<a> = {{= a40 | length}}",
    ],
    ids=lambda grammar: grammar[:40],
)
def test_what_would_take_too_much_is_refused(grammar):
    with pytest.raises(FstGenError):
        wordings(grammar)


def test_a_saved_model_keeps_what_its_expressions_read_and_no_more(tmp_path):
    grammar = "let top = goals | sort(attribute='minute') | last\n<a> = {top.who} in {= n + 1}"
    record = {"n": 1, "pin": "secret", "goals": [goal | {"pay": "secret"} for goal in GOALS]}
    model = fst_gen.compose(fst_gen.compile_grammar(text=grammar, data=record))
    model.save(path := tmp_path / "m.model")
    assert b"secret" not in path.read_bytes()
    assert str(fst_gen.load(path).sample()) == str(model.sample()) == "Bo in 2"
    assert str(pickle.loads(pickle.dumps(model)).sample()) == "Bo in 2"
