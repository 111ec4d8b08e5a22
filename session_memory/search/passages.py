"""From an entry's text to the bytes of its vectors: one for each passage, and one for its cues."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from session_memory.search.model import PASSAGE_CHARS, Model, Vector

# Matches "It failed." and then " Why?" in "It failed. Why?". A sentence that is too long for a passage is cut.
_SENTENCE = re.compile(
    rf"[^\n]{{1,{PASSAGE_CHARS}}}?(?:[.!?](?=\s)|[。！？]|$)"  # up to a sentence's end, or the line's
    rf"|[^\n]{{1,{PASSAGE_CHARS}}}(?=\s)"  # else up to the last space that fits
    rf"|[^\n]{{1,{PASSAGE_CHARS}}}",  # else as much as fits
    re.MULTILINE,
)

# To some models all texts are much alike. These show how much, for a journal too small to show it.
_UNRELATED_TEXTS = (
    "The ferry leaves at dawn.",
    "She tuned the old violin.",
    "Granite weathers slowly.",
    "Add two eggs and stir.",
    "The jury was dismissed.",
    "Owls hunt by sound.",
    "Inflation fell again.",
    "He scored in extra time.",
)
_LARGEST_BYTE = 127  # of a signed byte, in which each dimension is stored


class Text(NamedTuple):
    """What the model reads of one entry."""

    content: str
    cues: str = ""


def passages(text: str) -> list[str]:
    """Split a text into passages of whole sentences, each as long as the model reads well at once."""
    if len(text) <= PASSAGE_CHARS:
        return [text]
    sentences = [sentence.strip() for sentence in _SENTENCE.findall(text)]
    found = []
    passage = ""
    for sentence in dict.fromkeys(sentences):  # a repeated sentence adds nothing
        if passage and len(passage) + len(sentence) > PASSAGE_CHARS:
            found.append(passage)
            passage = ""
        passage = f"{passage} {sentence}".strip()
    found.append(passage)
    return found


def embed(model: Model, texts: Sequence[Text]) -> list[bytes]:
    """Return for each text the vectors of its passages and then of its cues, as a `VectorSource` takes them.

    A passage that the model refuses is left out, so a text may get no bytes at all.
    """
    split_texts = [[*passages(content), cues] if cues else passages(content) for content, cues in texts]
    vectors = model.passages([passage for split in split_texts for passage in split])
    blobs = []
    start = 0
    for text, split in zip(texts, split_texts, strict=True):
        own = vectors[start : start + len(split)]
        blobs.append(_packed_with_cues(own[:-1], own[-1:]) if text.cues else packed(own))
        start += len(split)
    return blobs


def baseline(model: Model) -> Vector:
    """Return what a model's vectors have in common even when their texts have nothing."""
    mean: Vector = model.passages(_UNRELATED_TEXTS).mean(axis=0)
    return mean


def packed(vectors: Vector) -> bytes:
    """Return the bytes of those vectors that are not all zeros. How long a vector is makes no difference."""
    accepted = vectors[vectors.any(axis=1)]
    # A byte a dimension takes a quarter of the memory, with no loss that ranking shows.
    largest = np.abs(accepted).max(axis=1, keepdims=True)
    rounded = np.round(accepted * _LARGEST_BYTE / largest).astype(np.int8)
    return bytes(rounded.tobytes())


def _packed_with_cues(content: Vector, cues: Vector) -> bytes:
    """The last vector is always taken for the cues, so if they were refused, one of the content stands in."""
    accepted = content[content.any(axis=1)]
    if not len(accepted):
        return b""
    return packed(accepted) + packed(cues if cues.any() else accepted[:1])
