"""A Hugging Face causal model as a `TokenScorer`. No other module imports torch."""

import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, cycle
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.authors.neural.caches import CopiedCaches, TreeCache
from fst_gen.authors.neural.layers import pack_for_few_rows
from fst_gen.authors.neural.scorer import Tokens
from fst_gen.authors.neural.spelling import encoded, pieces_of
from fst_gen.authors.neural.vetting import require_causal, require_safetensors, why_not_loaded
from fst_gen.errors import FstGenError, import_extra
from fst_gen.progress import show_progress

DEFAULT_REQUEST = "Write a story."  # a chat model says nothing unless it is asked
GO_ON = "Continue with what comes next."  # what it is asked when it stops too soon
MEMORY = 1_024  # tokens of its own text that the model sees; more cost time at every step
_SAFE, _BARE = {"trust_remote_code": False}, {"add_special_tokens": False}


class Network:
    """The weights, on the best device that there is."""

    def __init__(self, source: str) -> None:
        self.torch: Any = import_extra("torch", extra="lm", needed_for="A language model")
        self._library: Any = import_extra("transformers", extra="lm", needed_for="A language model")
        with self._loading(source):
            config = self._library.AutoConfig.from_pretrained(source, **_SAFE)
            require_causal(config, source)
            require_safetensors(config, source, self._library.utils.cached_file)
            # These may name a kernel, which would be fetched from another repository and run.
            config._attn_implementation = config._experts_implementation = None
            device = self.torch.accelerator.current_accelerator(check_available=True) or "cpu"
            self.model, report = self._library.AutoModelForCausalLM.from_pretrained(
                source,
                config=config,
                use_safetensors=True,
                dtype=self._number_type(config, device),
                output_loading_info=True,
                **_SAFE,
            )
            if missing := sorted(report["missing_keys"]):
                raise FstGenError(
                    f"hf:{source}: its weights lack {missing[0]}, so it would write noise. "
                    "Choose a causal language model."
                )
            self.model.to(device).eval()
            pack_for_few_rows(self.model, self.torch)
            self.tokenizer = self._library.AutoTokenizer.from_pretrained(source, **_SAFE)
        self.source = source
        self._takes = inspect.signature(self.model.forward).parameters
        names = ("cache", "cache_params", "past_key_values")
        self.cache_name = next((name for name in names if name in self._takes), names[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the weights for itself."""
        return Network, (self.source,)

    def _number_type(self, config: Any, device: Any) -> Any:
        """16-bit floats are quicker only where the hardware has them."""
        if str(device) != "cpu":
            return "auto"
        has: dict[str, Any] = getattr(self.torch.cpu, "get_capabilities", dict)()
        is_native = has.get("avx512_bf16") or has.get("amx_bf16")
        return "auto" if is_native and config.dtype == self.torch.bfloat16 else self.torch.float32

    @contextmanager
    def _loading(self, source: str) -> Iterator[None]:
        """The library's notices are kept back, and its many kinds of exception become ours."""
        logging = self._library.utils.logging
        verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        if not (show_progress.get() and sys.stderr.isatty()):
            logging.disable_progress_bar()
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except (FstGenError, MemoryError):
            raise
        except Exception as error:
            raise FstGenError(f"hf:{source}: {why_not_loaded(source, error)}") from error
        finally:
            logging.set_verbosity(verbosity)
            if had_bars:
                logging.enable_progress_bar()

    def run(
        self,
        tokens: Sequence[int],
        cache: Any,
        last: int = 1,
        positions: Ints | None = None,
        sees: Bools | None = None,
    ) -> tuple[Floats, Any]:
        torch, device, dtype = self.torch, self.model.device, self.model.dtype
        inputs = {"input_ids": torch.tensor([tokens], device=device), self.cache_name: cache}
        if "logits_to_keep" in self._takes:
            inputs["logits_to_keep"] = last
        if positions is not None and sees is not None:
            inputs["position_ids"] = torch.from_numpy(positions)[None].to(device)
            hidden = torch.from_numpy(~sees)[None, None].to(device)
            inputs["attention_mask"] = hidden.to(dtype) * torch.finfo(dtype).min
        try:
            with torch.inference_mode():
                output = self.model(**inputs, use_cache=True)
        except torch.OutOfMemoryError as error:
            raise FstGenError("The GPU is out of memory. Use a smaller model.") from error
        return output.logits[0, -last:].float().cpu().numpy(), output.get(self.cache_name)

    def new_cache(self) -> Any:
        return self._library.DynamicCache()

    def keep(self, cache: Any, slots: Ints) -> None:
        index = self.torch.from_numpy(slots).to(self.model.device)
        for layer in cache.layers:
            layer.keys = layer.keys.index_select(-2, index)
            layer.values = layer.values.index_select(-2, index)

    def reads_trees(self, text: Tokens) -> bool:
        """By trial, on eight tokens. Recurrent networks, for one, ignore the mask."""
        stem, long, short = text[:2], text[2:6], text[6:]
        plain = np.concatenate([self.run(stem + path, None)[0] for path in (long, short)])
        with suppress(Exception):  # each architecture refuses in its own way
            cache = TreeCache(self)
            in_tree = cache.score(stem, [long, short])
            in_tree[1] = cache.score(stem + short[:1], [short[1:]])[0]
            rounding = 4 * self.torch.finfo(self.model.dtype).eps + 1e-4
            return bool(np.std(in_tree - plain) <= 4 * rounding * np.std(plain))
        return False

    @property
    def window(self) -> int:
        """The most tokens that every layer can attend to."""
        config = self.model.config.get_text_config()
        names = ("max_position_embeddings", "max_seq_len", "sliding_window", "window_size")
        sizes = (getattr(config, name, None) for name in names)
        return min((size for size in sizes if isinstance(size, int) and size > 0), default=2**31)


class HuggingFaceScorer:
    """Sees the prompt and, once the text is long, only its latest part."""

    def __init__(self, network: Network, prompt: str | None, memory: int = MEMORY) -> None:
        self.network, tokenizer = network, network.tokenizer
        self.prompt, self._arguments = _prompt_tokens(tokenizer, prompt), (network, prompt, memory)
        self._room = network.window - len(self.prompt)
        if self._room < min(network.window // 4, 128):
            raise FstGenError(
                f"--prompt has {len(self.prompt):,} tokens, which leaves the model no room in its "
                f"window of {network.window:,}. Shorten it."
            )
        self._memory = min(memory, self._room * 3 // 4)
        self.pieces = pieces_of(tokenizer, network.run(self.prompt[:1], None)[0].shape[1])
        trial = tuple(self.encode(" It was a dark and stormy night, and the rain fell.") * 8)[:8]
        if not trial:
            raise FstGenError("The model's tokenizer cannot spell text. Check that it is complete.")
        self._go_on = _go_on_tokens(tokenizer) or tuple(self.encode("\n\n"))
        self._kind = TreeCache if network.reads_trees(trial) else CopiedCaches
        self._cache = self._kind(network)

    def __reduce__(self) -> tuple[Any, ...]:
        return HuggingFaceScorer, self._arguments

    def encode(self, text: str) -> list[int]:
        return encoded(self.network.tokenizer, self.pieces, text)

    def score(self, written: Tokens, branches: Sequence[Tokens]) -> Floats:
        if not written and list(branches) == [()]:
            # Rounding depends on what is cached, and a seed must not.
            self._cache = self._kind(self.network)
        runs = ((token,) if self.pieces[token] else self._go_on for token in written)
        written = tuple(chain.from_iterable(runs))
        # Forgetting means reading the rest again, so it is done half the memory at a time.
        stride = max(self._memory // 2, 1)
        recent = written[max(len(written) // stride - 1, 0) * stride :]
        if len(recent) + max(map(len, branches)) > self._room:  # a sentence that outgrows it
            texts = (self.prompt + (recent + branch)[-self._room :] for branch in branches)
            return np.concatenate([self.network.run(text, None)[0] for text in texts])
        *stem, last = self.prompt + recent
        return self._cache.score(tuple(stem), [(last, *branch) for branch in branches])


def _prompt_tokens(tokenizer: Any, prompt: str | None) -> Tokens:
    if not tokenizer.chat_template:
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        # A space at the end belongs to the next word's token.
        tokens = tokenizer.encode((prompt or "").rstrip(" "))
        if tokens[1:] and tokens[-1] in (tokenizer.eos_token_id, tokenizer.sep_token_id):
            tokens.pop()
        if not tokens and start is None:
            raise FstGenError("This model has no token to start a text with. Give a --prompt.")
        return tuple(tokens or [start])
    return tuple(tokenizer.encode(_chat(tokenizer, prompt or DEFAULT_REQUEST), **_BARE))


def _go_on_tokens(tokenizer: Any) -> Tokens:
    """What stands between one answer and the next in a chat; nothing, if there is no template."""
    answer = "ANSWER"
    chat = _chat(tokenizer, "Begin.", answer, GO_ON) if tokenizer.chat_template else ""
    return tuple(tokenizer.encode(chat.partition(answer)[2], **_BARE))


def _chat(tokenizer: Any, *turns: str) -> str:
    roles = cycle(("user", "assistant"))
    messages = [{"role": role, "content": turn} for role, turn in zip(roles, turns, strict=False)]
    try:
        options = {"add_generation_prompt": True, "tokenize": False, "enable_thinking": False}
        return str(tokenizer.apply_chat_template(messages, **options))
    except Exception as error:  # a template may raise anything
        raise FstGenError(f"The model's chat template fails: {error}. Correct it.") from error
