"""Oberlander & Brew (2000), Stochastic text generation: its tables, and its proposals tried out."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np

from fst_gen.api.model import compose
from fst_gen.arrays import Ints
from fst_gen.measures.lengths import binomial_variance, distance, moments
from fst_gen.measures.overlap import unseen_trigram_share
from fst_gen.measures.stats import excerpt, measure
from fst_gen.progress import progress
from fst_gen.reports.brute_force import with_random_boundaries, with_swapped_words
from fst_gen.reports.page import Section, page_html, plot_svg
from fst_gen.reports.paper_books import SEED, Book, Books, read_books
from fst_gen.reports.plots import Line, Plot, histogram_plot
from fst_gen.reports.tables import ABSENT, Row, Table, formatted
from fst_gen.reviewers.kinds.length_norm import BLENDS
from fst_gen.text.files import PathLike, refuse_to_overwrite, write_text
from fst_gen.text.passage import Passage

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
    rows = []
    for (name, model), published in PUBLISHED.items():
        book = books[name]
        text = book.passage if model == "text" else book.imitation(ORDERS[model], SAMPLE_TOKENS)
        mean, variance = moments(_lengths(text))
        pairs = zip((mean, variance, binomial_variance(mean)), published, strict=True)
        rows.append([f"{name}, {model}", *(f"{value:,.2f}" for pair in pairs for value in pair)])
    header = ["", "mean", "published", "variance", "published", "binomial variance", "published"]
    return Section(
        "Table 1: sentence length",
        f"The three texts, and {SAMPLE_TOKENS:,}-token samples of their n-gram models. "
        "The paper used other editions of the books.",
        tables=[Table(header, rows)],
    )


def table_2(books: Books) -> Section:
    book = books["Shakespeare"]
    models = [(name.title(), excerpt(book.imitation(n, 500))) for name, n in ORDERS.items()]
    return Section("Table 2: samples of Henry V", samples=[("Text", book.stats.sample), *models])


def length_transfers(books: Books) -> Section:
    rows = []
    for author, norm in product(books.values(), repeat=2):
        texts = [_alone(author), *(author.under(norm, LENGTH_SENTENCES, blend=b) for b in BLENDS)]
        cells = [_length_cell(text, norm) for text in texts]
        rows.append([_pair(author, norm), f"{norm.stats.mean_length:.1f}", *cells])
    pairs = [("Shakespeare", "Lamb"), ("Twain", "Lamb"), ("Lamb", "Shakespeare")]
    return Section(
        "The nine transfers of sentence length",
        f"Each trigram author under each norm: the mean length of {LENGTH_SENTENCES:,} sentences, "
        "and in brackets their distance from the norm. The arc blend is the paper's formula on "
        "each transition, and product is plain composition. λ is 0.",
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
    plots = []
    for author, norm in permutations([books["Shakespeare"], books["Lamb"]]):
        rows.append([_pair(author, norm)])
        lines = []
        for colour, blend in enumerate(("exact", "arc")):
            texts = [author.under(norm, LENGTH_SENTENCES, blend=blend, lam=lam) for lam in LAMBDAS]
            rows.append([blend, *(_length_cell(text, norm) for text in texts)])
            lines.append(Line(blend, [_length_distance(text, norm) for text in texts], colour))
        x_label, y_label = "λ, the author's share", "distance from the norm"
        plots.append(Plot(_pair(author, norm), x_label, y_label, np.array(LAMBDAS), lines))
    return Section(
        "A sweep of λ",
        "Mean length, and in brackets the distance from the norm. At λ = 1 the author is alone.",
        plots=plots,
        tables=[Table(["", *(f"λ = {lam:g}" for lam in LAMBDAS)], rows)],
    )


def brute_force(books: Books) -> Section:
    rng = np.random.default_rng(SEED)
    rows: list[Row] = []
    samples = []
    for author, norm in permutations(books.values(), 2):
        rows.append([_pair(author, norm)])
        for method, text in {
            "boundaries at random": with_random_boundaries(author.passage, norm.passage, rng),
            "words swapped by rank": with_swapped_words(author.passage, norm.passage),
            "composition (exact)": author.under(norm, len(author.passage)),
        }.items():
            unseen = unseen_trigram_share(text, author.passage)
            rows.append([method, f"{unseen:.1%}", f"{_length_distance(text, norm):.3f}"])
            if (author.name, norm.name) == ("Shakespeare", "Twain"):  # the paper's own example
                samples.append((f"{_pair(author, norm)}: {method}", excerpt(text)))
    return Section(
        "Brute force",
        "The paper rejects two methods: putting sentence boundaries into the author's text at "
        "random, with the norm's lengths, and swapping each word for the norm's word of the same "
        "frequency rank. Swapping leaves the lengths alone. Composition here writes as many "
        "sentences as the author's book has.",
        tables=[Table(["", "trigrams that the author never wrote", "length distance"], rows)],
        samples=samples,
    )


def diversity(books: Books) -> Section:
    rows: list[Row] = []
    samples = []
    for author, norm in permutations(books.values(), 2):
        rows += [[_pair(author, norm)], _diversity_row("the norm's text", norm.passage, norm, None)]
        for match in ("length", "length,diversity"):
            text = author.under(norm, DIVERSITY_SENTENCES, match=match)
            rows.append(_diversity_row(match.replace(",", " and "), text, norm, author))
        samples.append((_pair(author, norm), excerpt(text)))
    header = [
        *("", "TTR", "Yule's K", "distinct sentences", "repeated trigrams"),
        *("length distance", "types-per-bin distance", "inter-token distance", "unseen trigrams"),
    ]
    return Section(
        "The six transfers of vocabulary diversity",
        f"The paper proposes these and reports no result. Each is {DIVERSITY_SENTENCES:,} "
        "sentences, under the length norm alone and then with the diversity norm. Yule's K is not "
        "imposed. Generated texts repeat more trigrams than a book, having only the author's.",
        tables=[Table(header, rows)],
        samples=samples,
    )


def _diversity_row(label: str, text: Passage, norm: Book, author: Book | None) -> Row:
    stats = measure(text, label)
    row = [label, formatted(stats.ttr, ".3f"), formatted(stats.yule_k, ".1f")]
    row += [
        formatted(share, ".1%") for share in (stats.distinct_sentences, stats.repeated_trigrams)
    ]
    if author is None:
        return row + [ABSENT] * 4
    row += [formatted(apart, ".3f") for apart in stats.distances_from(norm.stats).values()]
    return [*row, f"{unseen_trigram_share(text, author.passage):.1%}"]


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
