"""The adapter, on tiny random networks that are made here; and one short run of a real model."""

import json
import pickle
import re

import numpy as np
import pytest
from conftest import TERSE

import fst_gen
from fst_gen import FstGenError, compose
from fst_gen.authors.neural.caches import CopiedCaches, TreeCache
from fst_gen.authors.neural.huggingface import GO_ON

REASON = "needs the 'lm' extra, which `make test-lm` installs"
torch = pytest.importorskip("torch", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)
tokenizers = pytest.importorskip("tokenizers", reason=REASON)

REAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3}
ATTENTION = SMALL | {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 32}
NETWORKS = {
    "llama": (ATTENTION | {"max_position_embeddings": 64}, TreeCache),
    "mistral": (ATTENTION | {"sliding_window": 64}, TreeCache),
    "gpt2": (SMALL | {"num_attention_heads": 4, "n_positions": 64}, TreeCache),
    "bloom": (SMALL | {"num_attention_heads": 4}, CopiedCaches),
    "mamba": (SMALL, CopiedCaches),
}


def tokenizer_of(kind):
    """Byte-level BPE, or SentencePiece's kind, which falls back on bytes."""
    if kind == "bytes":
        made = tokenizers.ByteLevelBPETokenizer()
        made.train([str(TERSE)], vocab_size=400, special_tokens=["<end>"], show_progress=False)
    else:
        pieces = ["<end>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "▁a", "a", "."]
        vocabulary = {piece: number for number, piece in enumerate(pieces)}
        made = tokenizers.Tokenizer(
            tokenizers.models.BPE(vocabulary, [("▁", "a")], byte_fallback=True)
        )
        made.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        steps = tokenizers.decoders
        made.decoder = steps.Sequence(
            [steps.Replace("▁", " "), steps.ByteFallback(), steps.Fuse(), steps.Strip(" ", 1)]
        )
    whole = tokenizers.Tokenizer.from_str(made.to_str())
    return transformers.PreTrainedTokenizerFast(tokenizer_object=whole, eos_token="<end>")


def saved(folder, kind="llama", *, tokenizer="bytes", template=None, lessons=0):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=416, bos_token_id=0, eos_token_id=0, **NETWORKS[kind][0]
    )
    model, made = transformers.AutoModelForCausalLM.from_config(config), tokenizer_of(tokenizer)
    text = torch.tensor(made.encode(" ".join(TERSE.read_text().split()[:400])))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(lessons):  # enough of them teach it to end a sentence
        rows = text[torch.randint(len(text) - 48, (8, 1)) + torch.arange(48)]
        model(rows, labels=rows).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    made.chat_template = template
    made.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", NETWORKS)
def test_cached_scores_are_those_of_reading_each_text_afresh(tmp_path, kind):
    scorer = fst_gen.load_language_model(saved(tmp_path, kind), prompt="The sea", memory=24).scorer
    assert isinstance(scorer._cache, NETWORKS[kind][1])
    untouched = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    rng, written = np.random.default_rng(0), ()
    for depth in (9, 3, 20, 70, 5):  # in all, far past the window
        branches = [()]
        for _ in range(depth):
            logits, room = (
                scorer.score(written, branches),
                scorer.network.window - len(scorer.prompt),
            )
            recent = written[max(len(written) // 12 - 1, 0) * 12 :]
            text = torch.tensor([scorer.prompt + (recent + branches[-1])[-room:]])
            with torch.no_grad():
                plain = untouched(text).logits[0, -1].numpy()
            assert logits[-1] == pytest.approx(plain, abs=2e-3)
            parents = rng.integers(len(branches), size=8 if depth < 50 else 2)
            branches = [(*branches[parent], int(rng.integers(1, 4))) for parent in parents]
        written += branches[0]


@pytest.mark.parametrize("kind", ["bytes", "sentencepiece"])
def test_pieces_spell_the_text_even_where_a_character_is_split(tmp_path, kind):
    scorer = fst_gen.load_language_model(saved(tmp_path, tokenizer=kind)).scorer
    for text in (" a café", "日本 a", " the\n\nend."):
        assert b"".join(scorer.pieces[token] for token in scorer.encode(text)) == text.encode()
    assert scorer.pieces[0] == scorer.pieces[-1] == b"" and len(scorer.pieces) == 416


def test_the_chat_template_is_applied_if_there_is_one(tmp_path):
    template = "Q: {{ messages[0].content }}{% if add_generation_prompt %} A:{% endif %}"
    for name, given, seen in (("chat", template, "Q: Hi A:"), ("plain", None, "Hi")):
        author = fst_gen.load_language_model(saved(tmp_path / name, template=given), prompt="Hi")
        assert author.reader.spell(author.scorer.prompt).decode() == seen
    with pytest.raises(FstGenError, match="Shorten it"):
        fst_gen.load_language_model(tmp_path / "plain", prompt="word " * 60)


def test_a_chat_model_that_has_ended_its_answer_gets_another_turn(tmp_path):
    template = "{% for m in messages %}{{ m.role[0] }}: {{ m.content }} {% endfor %}a:"
    scorer = fst_gen.load_language_model(saved(tmp_path, "bloom", template=template)).scorer
    said, turn = tuple(scorer.encode(" No.")), tuple(scorer.encode(f" u: {GO_ON} a:"))
    assert scorer.score((*said, 0), [()]) == pytest.approx(
        scorer.score(said + turn, [()]), abs=1e-3
    )


def test_a_model_from_a_folder_keeps_the_constraints_and_repeats_with_its_seed(tmp_path):
    author = fst_gen.load_language_model(saved(tmp_path, lessons=150), prompt="The")
    model = compose(author, fst_gen.Length(2, 9), fst_gen.Contains("café"))
    story = model.sample(2, seed=1)
    assert all("café" in line.lower() and line.isprintable() for line in story.lines)
    assert model.sample(2, seed=1) == story == pickle.loads(pickle.dumps(model)).sample(2, seed=1)


def test_pickled_weights_and_a_repositorys_code_are_never_loaded(tmp_path):
    folder = saved(tmp_path / "pickled")
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(FstGenError, match=r"no \.safetensors weights"):
        fst_gen.load_language_model(folder)
    index = {"metadata": {}, "weight_map": {"lm_head.weight": "pytorch_model.bin"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(FstGenError, match=r"no \.safetensors weights"):
        fst_gen.load_language_model(folder)

    config = json.loads((saved(folder) / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"_attn_implementation": "own"}))
    assert (
        fst_gen.load_language_model(folder).scorer.network.model.config._attn_implementation
        == "sdpa"
    )
    (folder / "config.json").write_text(
        json.dumps(config | {"transformers_weights": "adapter_model.bin"})
    )
    with pytest.raises(FstGenError, match=r"no \.safetensors weights"):
        fst_gen.load_language_model(folder)

    folder = saved(tmp_path / "coded")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(FstGenError, match="own code, which is never run"):
        fst_gen.load_language_model(folder)
    assert not (tmp_path / "ran").exists()


def test_a_folder_that_holds_no_whole_causal_model(tmp_path):
    with pytest.raises(FstGenError, match="holds a whole model"):
        fst_gen.load_language_model(tmp_path)
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path / "bert")
    with pytest.raises(FstGenError, match="does not continue a text"):
        fst_gen.load_language_model(tmp_path / "bert")
    (saved(tmp_path / "cut") / "model.safetensors").write_bytes(b"\0" * 99)
    with pytest.raises(FstGenError, match="holds a whole model"):
        fst_gen.load_language_model(tmp_path / "cut")


def test_a_batch_job_gives_the_bytes_of_generate_and_notices_new_weights(cli, tmp_path):
    saved(tmp_path / "jobs" / "tiny-0.1", lessons=150)
    job = 'author = "hf:tiny-0.1"\nprompt = "The"\ntemperature = 1\nlength = "2-9"\nn = 2\nseed = 1'
    (tmp_path / "jobs" / "jobs.toml").write_text(f"[[job]]\n{job}")
    cli("batch", "jobs/jobs.toml", "-o", "out", "--jobs", 1)
    options = "--prompt", "The", "--temperature", 1, "--length", "2-9", "-n", 2, "--seed", 1
    alone = cli("generate", "hf:jobs/tiny-0.1", *options)
    assert (tmp_path / "out" / "tiny-0.1.txt").read_text() == alone.stdout
    assert alone.stderr.startswith("2 sentences")
    (entry,) = json.loads((tmp_path / "out" / "manifest.json").read_text())["jobs"]
    assert "hf:tiny-0.1/model.safetensors" in entry["inputs"]


@pytest.mark.real_model
def test_a_real_model_meets_a_norm_and_a_ban(cli, tmp_path):
    options = "--prompt", "Write a story about a storm.", "--like", TERSE, "--ban", "the"
    result = cli("generate", f"hf:{REAL}", *options, "-n", 20, "--seed", 1, "--format", "lines")
    lines = result.stdout.splitlines()
    words = [re.findall(r"[\w'’-]+", line.lower()) for line in lines]
    assert len(set(lines)) == 20 and not any("the" in sentence for sentence in words)
    assert np.mean([*map(len, words)]) == pytest.approx(7.55, rel=0.1)
    assert "storm" in result.stdout.lower() and "(target 7.55)" in result.stderr
