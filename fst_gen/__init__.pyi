"""The public names. `lazy_loader` reads this file, as type checkers do."""

from .api.compile import compile_author, compile_reviewer, load
from .api.documents import (
    check_grammar,
    compile_alternatives,
    compile_grammar,
    compile_ranker,
)
from .api.language_models import load_language_model
from .api.model import Model, compose
from .api.stats import Comparison, stats
from .authors.base import Author, SentenceAuthor
from .authors.neural.author import LanguageModel
from .authors.neural.scorer import TokenScorer
from .batch.folder import JobResult
from .batch.running import run_batch
from .errors import FstGenError
from .measures.stats import Stats
from .reports.comparison import write_report
from .reviewers.constraints import Ban, Contains, Distinct, EndsWith, OnlyWords, StartsWith
from .reviewers.custom import FunctionReviewer
from .reviewers.diversity import TypeTokenRatio
from .reviewers.evenly import Evenly
from .reviewers.imported import FstReviewer
from .reviewers.kinds.base import FiniteStateReviewer, Reviewer
from .reviewers.kinds.features import FeatureReviewer, Finding
from .reviewers.length import Length, MeanLength
from .reviewers.limits import MaxChars, MaxCopy
from .reviewers.norms import Norms
from .reviewers.phrases import PhraseLengths
from .reviewers.rates import Rate
from .reviewers.repeats import MaxRepeat
from .reviewers.rewriting.rewrite import Rewrite
from .text.examples import example_grammars
from .text.output import Sentence, Text

__version__: str
__all__ = [
    "Author",
    "Ban",
    "Comparison",
    "Contains",
    "Distinct",
    "EndsWith",
    "Evenly",
    "FeatureReviewer",
    "Finding",
    "FiniteStateReviewer",
    "FstGenError",
    "FstReviewer",
    "FunctionReviewer",
    "JobResult",
    "LanguageModel",
    "Length",
    "MaxChars",
    "MaxCopy",
    "MaxRepeat",
    "MeanLength",
    "Model",
    "Norms",
    "OnlyWords",
    "PhraseLengths",
    "Rate",
    "Reviewer",
    "Rewrite",
    "Sentence",
    "SentenceAuthor",
    "StartsWith",
    "Stats",
    "Text",
    "TokenScorer",
    "TypeTokenRatio",
    "check_grammar",
    "compile_alternatives",
    "compile_author",
    "compile_grammar",
    "compile_ranker",
    "compile_reviewer",
    "compose",
    "example_grammars",
    "load",
    "load_language_model",
    "run_batch",
    "stats",
    "write_report",
]
