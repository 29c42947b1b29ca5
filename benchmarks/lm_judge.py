"""A larger model's opinion of a story: its perplexity, and how many sentences end abruptly."""

import math
import re
from dataclasses import dataclass

import numpy as np
import torch

from fst_gen.authors.neural.huggingface import HuggingFaceScorer, Network
from fst_gen.authors.neural.scorer import Reader
from fst_gen.text.corpus import Source, tokenize_sources

JUDGE = "HuggingFaceTB/SmolLM2-360M-Instruct"
ABRUPT = 0.01
_STRIDE = 512  # tokens scored at a time, after as many again of the text before them


@dataclass(frozen=True)
class Opinion:
    perplexity: float
    abrupt: float  # the share of sentence ends at which all stops together have under 1%


def read_back(text):
    """The sentences of a text as `stats` reads them."""
    return tokenize_sources([Source("the story", text, keep_headings=True)], "natural").passage


class Judge:
    def __init__(self):
        self._network = Network(JUDGE)
        self._reader = Reader(HuggingFaceScorer(self._network, None), 1.0)

    def opinion(self, prompt, texts):
        """`texts` are separate answers to the prompt, with their paragraphs unwrapped."""
        costs, ends = [], []
        for text in texts:
            tokens = self._network.tokenizer.encode(text, add_special_tokens=False)
            cost, stopping = self._scores(prompt, tokens)
            costs += cost
            ends += [stopping[place] for place in self._ends(tokens)]
        return Opinion(math.exp(np.mean(costs)), float(np.mean(np.array(ends) < ABRUPT)))

    def _scores(self, prompt, tokens):
        request = [{"role": "user", "content": prompt}]
        asked = self._network.tokenizer.apply_chat_template(
            request, add_generation_prompt=True, return_dict=False
        )
        costs, stopping = [], []
        for first in range(0, len(tokens), _STRIDE):
            scored = tokens[first : first + _STRIDE]
            seen = [*asked, *tokens[max(first - _STRIDE, 0) : first], *scored[:-1]]
            logits = torch.from_numpy(self._network.run(seen, None, len(scored))[0])
            log_probs = logits.log_softmax(-1).numpy()
            costs += (-log_probs[np.arange(len(scored)), scored]).tolist()
            stopping += np.exp(log_probs[:, self._reader.stops]).sum(axis=1).tolist()
        return costs, stopping

    def _ends(self, tokens):
        """The places of the stops that end sentences, unlike those of "Mr." or '"Oh!" he said'."""
        reader = self._reader
        for place in np.flatnonzero(reader.stops[tokens]).tolist():
            before = "".join(reader.texts[token] for token in tokens[max(place - 3, 0) : place])
            after = "".join(reader.texts[token] for token in tokens[place + 1 : place + 4])
            is_title = re.search(r"\b(Mr|Mrs|Ms|Dr|St)$", before)
            if not is_title and re.match(r"\W*$|[\"')]*\s+\W*[A-Z0-9]", after):
                yield place
