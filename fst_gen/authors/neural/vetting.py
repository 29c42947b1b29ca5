"""Which Hugging Face models are loaded, and what is said of the others."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fst_gen.errors import FstGenError


def require_causal(config: Any, source: str) -> None:
    kinds = getattr(config, "architectures", None) or ["ForCausalLM"]
    writes = any(k.endswith(("CausalLM", "LMHeadModel", "ConditionalGeneration")) for k in kinds)
    if config.is_encoder_decoder or not writes:
        raise FstGenError(
            f"hf:{source}: it is a {kinds[0]}, which does not continue a text. "
            "Choose a causal language model."
        )


def require_safetensors(config: Any, source: str, fetch: Callable[..., str | None]) -> None:
    """The library's own switch lets a configuration, or an index of shards, name a pickle."""
    named = getattr(config, "transformers_weights", None)
    for name in [named] if named else ["model.safetensors", "model.safetensors.index.json"]:
        is_index = name.endswith(".safetensors.index.json")
        if not (is_index or name.endswith(".safetensors")):
            break
        if path := fetch(source, name, _raise_exceptions_for_missing_entries=False):
            shards = json.loads(Path(path).read_bytes())["weight_map"] if is_index else {}
            if all(shard.endswith(".safetensors") for shard in shards.values()):
                return
    raise FstGenError(
        f"hf:{source}: it has no .safetensors weights, and other kinds can run code when they are "
        "loaded. Convert them, or choose another model."
    )


def why_not_loaded(source: str, error: Exception) -> str:
    said = " ".join(str(error).split())
    if "trust_remote_code" in said:
        return "it needs its repository's own code, which is never run. Choose another model."
    if not Path(source).is_dir():
        return (
            "there is no such folder, and no model of that name could be fetched. "
            f"Check the name and the network. ({said:.200})"
        )
    return f"it cannot be loaded. Check that the folder holds a whole model. ({said:.200})"
