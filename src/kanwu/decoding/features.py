"""Ranker features for an edit of any length: position, names, word segmentation and the edit head."""

from bisect import bisect_right
from itertools import accumulate

import numpy as np

from kanwu.characters.character_table import UNKNOWN, CharacterTable
from kanwu.characters.lexicon import Lexicon
from kanwu.decoding.candidates import Candidates
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.ranker import logit
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.types import Features
from kanwu.models.heads import EXTRA, MISSING_BEFORE, SWAPPED_WITH_NEXT

_WORD_CONTEXT_RADIUS = 4
_UNKNOWN_WORD_COST = 20.0


def extract_context_features(
    batch: PackedBatch, candidates: Candidates, resources: DecodingResources
) -> Features:
    window_indices, indices = batch.locate(candidates.starts)
    features = {"edge": np.minimum(np.minimum(indices, batch.lengths[window_indices] - 1 - indices), 5)}
    features |= _extract_name_features(batch, candidates, resources.character_table)
    features |= _extract_word_features(batch, candidates, resources.lexicon)
    return features | (extract_nearby_head_features(batch, candidates.starts) if batch.has_edit_head else {})


def extract_nearby_head_features(batch: PackedBatch, positions: np.ndarray) -> Features:
    """The strongest sign of each kind of error near `positions`, so that the kinds compete."""
    nearby = positions[:, None] + np.arange(-1, 3)
    edit_logits = logit(batch.edit_probabilities[nearby].max(1))
    return {
        "nearby_error": batch.error_logits[nearby].max(1),
        "nearby_extra": edit_logits[:, EXTRA],
        "nearby_missing": edit_logits[:, MISSING_BEFORE],
        "nearby_swapped": edit_logits[:, SWAPPED_WITH_NEXT],
    }


def add_prefix(prefix: str, features: Features) -> Features:
    return {f"{prefix}_{name}": values for name, values in features.items()}


def _extract_name_features(batch: PackedBatch, candidates: Candidates, table: CharacterTable) -> Features:
    ids = batch.character_ids[candidates.starts[:, None] + np.arange(-2, 3)]
    is_known = ids != UNKNOWN
    surname = np.where(is_known, table.surname[ids], -12)
    given_name = np.where(is_known, table.given_name[ids], -4)
    return {
        "surname": surname[:, 2],
        "surname_before": surname[:, :2].max(1),
        "given_name": given_name[:, 2],
        "given_name_beside": np.maximum(given_name[:, 1], given_name[:, 3]),
        "full_name": (surname[:, :3] + given_name[:, 1:4] + given_name[:, 2:]).max(1),
        "han_beside": is_known[:, [1, 3]].sum(1),
    }


def _extract_word_features(batch: PackedBatch, candidates: Candidates, lexicon: Lexicon) -> Features:
    text = batch.text
    window_indices, _ = batch.locate(candidates.starts)
    written_values: dict[tuple[int, int], tuple[float, ...]] = {}
    rows = []
    for start, end, replacement, window_index in zip(
        candidates.starts.tolist(),
        candidates.ends.tolist(),
        candidates.replacements.tolist(),
        window_indices,
        strict=True,
    ):
        sentence = batch.windows[window_index].text
        left, right = text[start - _WORD_CONTEXT_RADIUS : start], text[end : end + _WORD_CONTEXT_RADIUS]
        if (start, end) not in written_values:
            written_values[start, end] = _segment_context(lexicon, left, text[start:end], right, sentence)
        rows.append(
            written_values[start, end] + _segment_context(lexicon, left, replacement, right, sentence)
        )
    names = ("word_length", "word_cost", "word_class", "word_repeats", "pair_repeats")
    written, intended = np.array(rows, np.float32).T.reshape(2, len(names) + 1, -1)
    features = add_prefix("written", dict(zip(names, written[1:], strict=True)))
    features |= add_prefix("intended", dict(zip(names, intended[1:], strict=True)))
    return features | {"cut_gain": written[0] - intended[0], "word_gain": written[2] - intended[2]}


def _segment_context(
    lexicon: Lexicon, left: str, middle: str, right: str, sentence: str
) -> tuple[float, ...]:
    """Return the segmentation cost, and the attributes of the word in which `middle` starts."""
    words, cost = lexicon.segment(left + middle + right)
    word = words[bisect_right(list(accumulate(map(len, words))), len(left))]
    bigrams = (left[-1] + middle, middle + right[0]) if middle else (left[-1] + right[0],)
    return (
        cost,
        len(word),
        lexicon.get_cost(word) or _UNKNOWN_WORD_COST,
        lexicon.get_word_class(word),
        sentence.count(word) if len(word) > 1 else 0,
        max(map(sentence.count, bigrams)),
    )
