"""The bytes that each token of a Hugging Face tokenizer stands for."""

import re
from collections.abc import Sequence
from typing import Any

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")  # SentencePiece's
# Byte-level BPE writes printable bytes as themselves, and the others from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(0x100 + place): byte for place, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}


def pieces_of(tokenizer: Any, size: int) -> list[bytes]:
    """Special tokens, and the model's spare rows up to `size`, have none."""
    # A decoder drops the space that opens a text, so each token is decoded after another.
    anchor = tokenizer.encode("a", add_special_tokens=False)
    tokens = list(range(min(len(tokenizer), size)))
    lead, *texts = tokenizer.batch_decode(
        [anchor, *([*anchor, token] for token in tokens)], clean_up_tokenization_spaces=False
    )
    special = {*tokenizer.all_special_ids}
    special |= {
        token
        for token, added in tokenizer.added_tokens_decoder.items()
        if added.special or re.fullmatch(r"<.+>", added.content)
    }
    pieces = [b""] * size
    for token, text, name in zip(
        tokens, texts, tokenizer.convert_ids_to_tokens(tokens), strict=True
    ):
        if name and (byte := _BYTE_TOKEN.fullmatch(name)):
            pieces[token] = bytes.fromhex(byte[1])
        elif name and "\ufffd" in text and _BYTE_OF.keys() >= set(name):
            pieces[token] = bytes(map(_BYTE_OF.__getitem__, name))
        elif token not in special:
            pieces[token] = text.removeprefix(lead).encode()
    return pieces


def encoded(tokenizer: Any, pieces: Sequence[bytes], text: str) -> list[int]:
    """The text's tokens as they would stand inside a longer text; none if it cannot be spelled."""
    for lead in ("", "\n", "0", "("):
        tokens: list[int] = tokenizer.encode(lead + text, add_special_tokens=False)
        for first in range(len(tokens)):
            if b"".join(pieces[token] for token in tokens[first:]) == text.encode():
                return tokens[first:]
    return []
