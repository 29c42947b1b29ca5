"""Opening a neural language model as an author."""

import os

from fst_gen.authors.neural.author import TEMPERATURE, LanguageModel, checked_temperature
from fst_gen.authors.neural.huggingface import MEMORY, HuggingFaceScorer, Network
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.options import LANGUAGE_MODEL
from fst_gen.text.files import PathLike


@called_like('load_language_model("NAME", prompt="Write a story.")')
def load_language_model(
    name: PathLike,
    *,
    prompt: str | None = None,
    temperature: float = TEMPERATURE,
    memory: int = MEMORY,
) -> LanguageModel:
    """A Hugging Face causal model, by name or from a folder. It needs the `lm` extra.

    A model with a chat template answers the prompt, and any other continues it. It sees the
    prompt and up to `memory` tokens of its own text.
    """
    source = os.path.expanduser(os.fspath(name).removeprefix(LANGUAGE_MODEL))  # noqa: PTH111
    if not source:
        raise FstGenError(f"{LANGUAGE_MODEL} names no model. Add a model's name or its folder.")
    if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises if the name is too long)
        raise FstGenError(f"{LANGUAGE_MODEL}{source}: that is a file. Give the model's folder.")
    if not (isinstance(memory, int) and memory > 0):
        raise FstGenError(f"memory is {memory!r}; give a number of tokens, at least 1.")
    if prompt is not None and not (isinstance(prompt, str) and _is_text(prompt)):
        raise FstGenError("--prompt is not text. Give a string, in UTF-8.")
    checked_temperature(temperature)  # before the download
    scorer = HuggingFaceScorer(Network(source), prompt, memory)
    return LanguageModel(scorer, name=LANGUAGE_MODEL + source, temperature=temperature)


def _is_text(prompt: str) -> bool:
    return prompt.encode(errors="replace").decode() == prompt
