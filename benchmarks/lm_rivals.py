"""Other ways to get a story of given sentence lengths from a language model."""

import asyncio
import re

import torch
from transformers import LogitsProcessor, StoppingCriteria

from fst_gen.text.tokens import WORD

_CONTEXT = 1_024  # tokens of the story that a rival sees, as many as ours does at most


class Rivals:
    """Each method gives the story as a string. All have the author's model and temperature."""

    def __init__(self, author):
        self._network, self._reader = author.scorer.network, author.reader
        self._prompt, self._temperature = list(author.scorer.prompt), author.temperature
        ours = self._network.model  # whose layers fst-gen has packed, so the rivals load their own
        self._model = type(ours).from_pretrained(self._network.source, dtype=ours.dtype)
        self._model.to(ours.device)

    def _text(self, tokens):
        return self._network.tokenizer.decode(tokens, skip_special_tokens=True)

    def _generate(self, tokens, **options):
        """transformers' own `generate`, which gives the new tokens of each row."""
        ids = torch.tensor([tokens], device=self._model.device)
        rows = self._model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            do_sample=True,
            temperature=self._temperature,
            top_k=50,
            **options,
        )
        return rows[:, len(tokens) :].tolist()

    def plain(self, words, prompt=None):
        """Whole answers, each of up to 512 tokens, until they have so many words."""
        tokens, texts = self._prompt, []
        if prompt:
            tokens = self._network.tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}], add_generation_prompt=True, return_dict=False
            )
        while sum(len(WORD.findall(text)) for text in texts) < words:
            texts.append(self._text(self._generate(tokens, max_new_tokens=512)[0]))
        return texts

    def forced(self, lengths):
        force = _ForceStops(self._reader, self._network.tokenizer, len(self._prompt), lengths)
        options = {"logits_processor": [force], "max_new_tokens": 4 * sum(lengths)}
        return self._text(self._generate(self._prompt, **options)[0])

    def redrawn(self, lengths, most_draws=40):
        """Draw each sentence again until it has any length that the plan still needs.

        The story so far is read once for all the draws, and a draw that is too long is cut off.
        Also gives how many sentences had to settle for the nearest length.
        """
        story, wanted, settled = [], list(lengths), 0
        banned = torch.from_numpy(self._reader.ends_text).nonzero().ravel().tolist()
        cache, start = self._network.new_cache(), 0
        while wanted:
            if len(story) - start > _CONTEXT:
                cache, start = self._network.new_cache(), len(story) - _CONTEXT // 2
            tokens, draws = self._prompt + story[start:], []
            options = {self._network.cache_name: cache, "suppress_tokens": banned}
            options["stopping_criteria"] = [_AtStop(self._reader, len(tokens), max(wanted) + 3)]
            for _ in range(most_draws):
                new = self._generate(tokens, max_new_tokens=400, **options)[0]
                cache.crop(len(tokens) - 1 - cache.get_seq_length())
                length = len(WORD.findall(self._text(new)))
                nearest = min(wanted, key=lambda n: abs(n - length))
                miss = abs(nearest - length) + 1_000 * (not self._reader.stops[new[-1]])
                draws.append((miss, nearest, new))
                if miss <= nearest // 10:  # ours, too, may miss a length by a little
                    break
            else:
                settled += 1
            _, nearest, new = min(draws)
            wanted.remove(nearest)
            story += new
        return self._text(story), settled

    def by_genlm_control(self, lengths, particles=8):
        """Sequential Monte Carlo for each sentence, under a potential that counts its words."""
        from genlm.backend.llm import AsyncTransformer
        from genlm.control import AWRS, Potential, PromptedLLM

        class OfLength(Potential):
            def __init__(self, vocabulary, words):
                super().__init__(vocabulary)
                self.words = words

            async def prefix(self, context):
                return 0.0 if _state(context, self.words) != "dead" else -float("inf")

            async def complete(self, context):
                return 0.0 if _state(context, self.words) == "whole" else -float("inf")

        async def write():
            backend = AsyncTransformer(self._model, self._network.tokenizer)
            # A sentence is over when its stop is drawn, so the stop stands for the end of text.
            llm = PromptedLLM(backend, eos_byte_strings=[b"."], temperature=self._temperature)
            story, condition = [], OfLength(llm.vocab, 0)
            for condition.words in lengths:
                llm.prompt_ids = self._prompt + story
                backend.clear_cache()
                backend.cache_kv(llm.prompt_ids)
                found = await AWRS(llm, condition, seed=1).smc(
                    particles, 0.5, 4 * condition.words + 8
                )
                best = next(iter(found.decoded_posterior), "")
                story += self._network.tokenizer.encode(best + ".", add_special_tokens=False)
            return self._text(story)

        return asyncio.run(write())


def _state(context, words):
    text = b"".join(map(bytes, context)).decode(errors="ignore")
    said = len(WORD.findall(text))
    if said > words or re.search(r"[^A-Za-z0-9 \n,;:'\"-]|\w.*\n|\W{4}", text):
        return "dead"
    if said == words:
        return "whole" if text[-1].isalnum() else "dead"
    return "open"


class _ForceStops(LogitsProcessor):
    """Holds the stops back, and puts one in place of any word past the planned length."""

    def __init__(self, reader, tokenizer, start, lengths):
        self._reader, self._start, self._lengths = reader, start, list(lengths)
        self._stop, self._end = reader.pieces.index(b"."), tokenizer.eos_token_id
        self._held = torch.from_numpy(reader.stops | reader.ends_text)

    def __call__(self, ids, scores):
        sentence = ids[0, self._start :].tolist()
        if sentence[-1:] == [self._stop]:
            self._start, sentence = ids.shape[1], []
            self._lengths.pop(0)
        scores = scores.masked_fill(self._held.to(scores.device), -torch.inf)
        words = len(WORD.findall(self._reader.spell(sentence).decode(errors="ignore")))
        likeliest = self._reader.texts[int(scores.argmax())]
        if self._lengths and (words < self._lengths[0] or likeliest[:1].isalpha()):
            return scores
        scores = torch.full_like(scores, -torch.inf)
        scores[0, self._stop if self._lengths else self._end] = 0
        return scores


class _AtStop(StoppingCriteria):
    def __init__(self, reader, start, most_words):
        self._reader, self._start, self._most_words = reader, start, most_words

    def __call__(self, ids, scores, **_):
        tokens = ids[0, self._start :].tolist()
        words = len(WORD.findall(self._reader.spell(tokens).decode(errors="ignore")))
        is_over = bool(self._reader.stops[tokens[-1]]) or words > self._most_words
        return torch.tensor([is_over], device=ids.device)
