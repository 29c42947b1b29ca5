"""Oberlander & Brew (2000), Stochastic text generation: its tables, and its proposals tried out."""

from collections import defaultdict
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from fst_gen.api.model import compose
from fst_gen.arrays import Ints
from fst_gen.measures.diversity import BIN_SIZE
from fst_gen.measures.lengths import binomial_variance, distance, moments
from fst_gen.measures.overlap import unseen_trigram_share
from fst_gen.measures.stats import Stats, measure
from fst_gen.progress import progress
from fst_gen.reports.brute_force import with_random_boundaries, with_swapped_words
from fst_gen.reports.page import Section, page_html, plot_svg
from fst_gen.reports.paper_books import SEED, Book, Books, read_books
from fst_gen.reports.plots import Line, Plot, histogram_plot
from fst_gen.reports.tables import ABSENT, Row, Table, formatted
from fst_gen.reviewers.kinds.length_norm import BLENDS
from fst_gen.text.files import PathLike
from fst_gen.text.passage import Passage
from fst_gen.text.writing import refuse_to_overwrite, write_text

SAMPLE_TOKENS = 100_000
LENGTH_SENTENCES = 20_000
DIVERSITY_SENTENCES = 10_000
LAMBDAS = (0.0, 0.25, 0.5, 0.75, 1.0)
ORDERS = {"trigram": 3, "bigram": 2, "unigram": 1}

# Data, not results: the mean, variance and binomial variance printed in the paper's Table 1.
PUBLISHED = {
    ("Shakespeare", "text"): (13.17, 326.83, 186.645),
    ("Twain", "text"): (16.50, 214.83, 288.62),
    ("Lamb", "text"): (32.09, 753.93, 1061.53),
    ("Shakespeare", "trigram"): (13.23, 286.56, 188.32),
    ("Twain", "trigram"): (16.09, 195.90, 274.82),
    ("Lamb", "trigram"): (32.07, 901.337, 1060.41),
    ("Shakespeare", "bigram"): (13.16, 265.37, 186.227),
    ("Twain", "bigram"): (16.32, 209.47, 295.49),
    ("Lamb", "bigram"): (31.80, 906.82, 1043.14),
    ("Shakespeare", "unigram"): (12.85, 174.68, 178.09),
    ("Twain", "unigram"): (16.48, 272.43, 288.36),
    ("Lamb", "unigram"): (30.50, 955.98, 960.50),
}


def write_paper(corpora: PathLike, path: PathLike) -> None:
    """One page with every experiment on the three books in the folder `corpora`."""
    refuse_to_overwrite(path, [corpora])
    books = read_books(corpora)
    experiments = (table_1, table_2, length_transfers, lambda_sweep, brute_force, diversity)
    sections = [run(books) for run in progress(experiments, "running", "experiment")]
    introduction = (
        "Oberlander & Brew (2000), Stochastic text generation, Phil. Trans. R. Soc. A 358, on "
        "Henry V, Tom Sawyer and the Lambs' Tales from Shakespeare. Figures marked as published "
        f"are the paper's; all others were measured for this page, with seed {SEED}. Lengths are "
        "in the paper's tokens. A distance is total variation: 0 for equal histograms, 1 at most."
    )
    write_text(path, page_html("Stochastic text generation, reproduced", introduction, sections))


def write_blends_plot(corpora: PathLike, path: PathLike) -> None:
    """The plot of the three blends, as an SVG file."""
    refuse_to_overwrite(path, [corpora])
    books = read_books(corpora)
    plot = blends_plot(books["Shakespeare"], books["Lamb"])
    title = "Shakespeare's trigrams under Lamb's sentence lengths"
    write_text(path, plot_svg(replace(plot, title=title)))


def table_1(books: Books) -> Section:
    rows, errors, spreads = [], [], defaultdict(list)
    for (name, model), published in PUBLISHED.items():
        book = books[name]
        text = book.passage if model == "text" else book.imitation(ORDERS[model], SAMPLE_TOKENS)
        mean, variance = moments(_lengths(text))
        errors.append(abs(mean / published[0] - 1))
        spreads[model].append(variance / binomial_variance(mean))
        pairs = zip((mean, variance, binomial_variance(mean)), published, strict=True)
        rows.append([f"{name}, {model}", *(f"{value:,.2f}" for pair in pairs for value in pair)])
    header = ["", "mean", "published", "variance", "published", "binomial variance", "published"]
    return Section(
        "Table 1: sentence length",
        "Do n-gram models keep a writer's sentence lengths? These are the three texts, and "
        f"{SAMPLE_TOKENS:,}-token samples of their models. The binomial variance is what the "
        "variance would be if every token had the same chance to end a sentence. The paper used "
        "other editions of the books.",
        tables=[Table(header, rows)],
        finding=f"Every mean is within {max(errors):.1%} of the published one. In the books, the "
        f"variance is {_span(spreads['text'], '.2f')} times the binomial variance. In trigram "
        f"samples it is {_span(spreads['trigram'], '.2f')} times, and in unigram samples "
        f"{_span(spreads['unigram'], '.2f')} times: with no context, a model keeps the mean length "
        "but not the writer's own spread.",
    )


def table_2(books: Books) -> Section:
    book = books["Shakespeare"]
    texts = {name: book.imitation(order, 500) for name, order in ORDERS.items()}
    new = {name: unseen_trigram_share(text, book.passage) for name, text in texts.items()}
    return Section(
        "Table 2: samples of Henry V",
        "What does each model sound like? A trigram model picks each token by the two before it, "
        "a bigram model by one, and a unigram model by none.",
        samples=[
            (n.title(), book.sample_of(t)) for n, t in {"text": book.passage, **texts}.items()
        ],
        finding="The less context a model has, the further it strays from the play. Of the runs "
        f"of three tokens, {new['trigram']:.0%} are new in the trigram sample, {new['bigram']:.0%} "
        f"in the bigram sample and {new['unigram']:.0%} in the unigram sample.",
    )


def length_transfers(books: Books) -> Section:
    rows, apart = [], defaultdict(list)
    for author, norm in product(books.values(), repeat=2):
        texts = [_alone(author), *(author.under(norm, LENGTH_SENTENCES, blend=b) for b in BLENDS)]
        for blend, text in zip(BLENDS, texts[1:], strict=True):
            apart[blend].append(_length_distance(text, norm))
        cells = [_length_cell(text, norm) for text in texts]
        rows.append([_pair(author, norm), f"{norm.stats.mean_length:.1f}", *cells])
    pairs = [("Shakespeare", "Lamb"), ("Twain", "Lamb"), ("Lamb", "Shakespeare")]
    return Section(
        "The nine transfers of sentence length",
        "Can one writer's words be given another's sentence lengths? Each trigram author writes "
        f"{LENGTH_SENTENCES:,} sentences under each norm, and the table has their mean length and, "
        "in brackets, their distance from the norm. The arc blend is the paper's formula on each "
        "transition. Product is plain composition, which counts the author's own liking for a "
        "length on top of the norm's. The exact blend divides that liking out. λ is 0.",
        finding=f"Under the exact blend the distance from the norm is {_span(apart['exact'])}. "
        f"The paper's formula leaves {_span(apart['arc'])}, and plain composition "
        f"{_span(apart['product'])}.",
        plots=[blends_plot(books[author], books[norm]) for author, norm in pairs],
        tables=[Table(["author → norm", "norm", "author alone", *BLENDS], rows)],
    )


def blends_plot(author: Book, norm: Book) -> Plot:
    texts = {blend: author.under(norm, LENGTH_SENTENCES, blend=blend) for blend in BLENDS}
    histograms = {
        name: _lengths(t) for name, t in (texts | {"author alone": _alone(author)}).items()
    }
    lines = [Line(name, counts, n) for n, (name, counts) in enumerate(histograms.items())]
    lines.append(Line("the norm", _lengths(norm.passage)))
    return histogram_plot(_pair(author, norm), "sentence length in tokens", "sentences", lines)


def lambda_sweep(books: Books) -> Section:
    rows: list[Row] = []
    plots, bends = [], defaultdict(list)
    for author, norm in permutations([books["Shakespeare"], books["Lamb"]]):
        rows.append([_pair(author, norm)])
        lines = []
        for colour, blend in enumerate(("exact", "arc")):
            texts = [author.under(norm, LENGTH_SENTENCES, blend=blend, lam=lam) for lam in LAMBDAS]
            rows.append([blend, *(_length_cell(text, norm) for text in texts)])
            apart = np.array([_length_distance(text, norm) for text in texts])
            lines.append(Line(blend, apart, colour))
            bends[blend].append(abs(apart - np.array(LAMBDAS) * apart[-1]).max())
        x_label, y_label = "λ, the author's share", "distance from the norm"
        plots.append(Plot(_pair(author, norm), x_label, y_label, np.array(LAMBDAS), lines))
    return Section(
        "A sweep of λ",
        "Does λ share the say between author and reviewer? At 0 the norm should hold, and at 1 "
        "the author is alone. The table has the mean length and, in brackets, the distance from "
        "the norm.",
        finding="If it does, the distance rises from 0 in a straight line. The exact blend stays "
        f"within {max(bends['exact']):.3f} of that line, and the paper's formula is up to "
        f"{max(bends['arc']):.3f} away from it.",
        plots=plots,
        tables=[Table(["", *(f"λ = {lam:g}" for lam in LAMBDAS)], rows)],
    )


def brute_force(books: Books) -> Section:
    rng = np.random.default_rng(SEED)
    rows: list[Row] = []
    samples, new, apart = [], defaultdict(list), defaultdict(list)
    for author, norm in permutations(books.values(), 2):
        rows.append([_pair(author, norm)])
        for method, text in {
            "boundaries at random": with_random_boundaries(author.passage, norm.passage, rng),
            "words swapped by rank": with_swapped_words(author.passage, norm.passage),
            "composition (exact)": author.under(norm, len(author.passage)),
        }.items():
            new[method].append(unseen_trigram_share(text, author.passage))
            apart[method].append(_length_distance(text, norm))
            rows.append([method, f"{new[method][-1]:.1%}", f"{apart[method][-1]:.3f}"])
            if (author.name, norm.name) == ("Shakespeare", "Twain"):  # the paper's own example
                samples.append((f"{_pair(author, norm)}: {method}", author.sample_of(text)))
    cut, swapped, composed = (
        f"{_span(new[method], '.0%')} of trigrams are new, at a distance of {_span(apart[method])}"
        for method in new
    )
    return Section(
        "Brute force",
        "Would something simpler do? "
        "The paper rejects two methods: putting sentence boundaries into the author's text at "
        "random, with the norm's lengths, and swapping each word for the norm's word of the same "
        "frequency rank. Swapping leaves the lengths alone. Composition here writes as many "
        "sentences as the author's book has.",
        tables=[Table(["", "trigrams that the author never wrote", "length distance"], rows)],
        finding="A trigram that the author never wrote is a sign of damage to the text. With "
        f"boundaries at random, {cut} from the norm's lengths. With words swapped, {swapped}. "
        f"With composition, {composed}.",
        samples=samples,
    )


def diversity(books: Books) -> Section:
    rows: list[Row] = []
    samples, ttr, types = [], defaultdict(list), defaultdict(list)
    for author, norm in permutations(books.values(), 2):
        rows += [
            [_pair(author, norm)],
            [*_diversity_row(norm.stats, "the norm's text"), *[ABSENT] * 4],
        ]
        for match in ("length", "length,diversity"):
            text = author.under(norm, DIVERSITY_SENTENCES, match=match)
            stats = measure(text, match)
            apart = stats.distances_from(norm.stats)
            ttr[match].append(abs((stats.ttr or 0) - (norm.stats.ttr or 0)))
            types[match].append(apart["types_per_bin"] or 0)
            row = _diversity_row(stats, match.replace(",", " and "))
            row += [formatted(value, ".3f") for value in apart.values()]
            rows.append([*row, f"{unseen_trigram_share(text, author.passage):.1%}"])
        samples.append((_pair(author, norm), author.sample_of(text)))
    alone, both = (
        f"{_span(ttr[match])} from the norm's, and the distance for types per bin is "
        f"{_span(types[match])}"
        for match in ttr
    )
    header = [
        *("", "TTR", "Yule's K", "distinct sentences", "repeated trigrams"),
        *("length distance", "types-per-bin distance", "inter-token distance", "unseen trigrams"),
    ]
    return Section(
        "The six transfers of vocabulary diversity",
        "Can a text repeat its words as often as another writer does? TTR is the share of distinct "
        f"tokens in a bin of {BIN_SIZE}. The paper proposes these transfers and reports no result. "
        f"Each is {DIVERSITY_SENTENCES:,} sentences, under the length norm alone and then with the "
        "diversity norm. Yule's K is not imposed. Generated texts repeat more trigrams than a "
        "book, having only the author's.",
        tables=[Table(header, rows)],
        samples=samples,
        finding=f"Under the length norm alone, TTR is {alone}. "
        f"With the diversity norm, TTR is {both}.",
    )


def _diversity_row(stats: Stats, label: str) -> list[str]:
    shares = (
        formatted(share, ".1%") for share in (stats.distinct_sentences, stats.repeated_trigrams)
    )
    return [label, formatted(stats.ttr, ".3f"), formatted(stats.yule_k, ".1f"), *shares]


def _span(values: list[float], style: str = ".3f") -> str:
    """The least and the greatest, as in "0.001 to 0.004"."""
    low, high = format(min(values), style), format(max(values), style)
    return low if low == high else f"{low} to {high}"


def _alone(author: Book) -> Passage:
    return compose(author.author).sample(LENGTH_SENTENCES, seed=SEED).passage


def _pair(author: Book, norm: Book) -> str:
    return f"{author.name} → {norm.name}"


def _lengths(text: Passage) -> Ints:
    return np.bincount(text.sentence_lengths)


def _length_distance(text: Passage, norm: Book) -> float:
    return distance(_lengths(text), _lengths(norm.passage))


def _length_cell(text: Passage, norm: Book) -> str:
    return f"{text.sentence_lengths.mean():.1f} ({_length_distance(text, norm):.3f})"
