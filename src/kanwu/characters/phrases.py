"""Four-character idioms and terms, indexed to find text that differs from one by a single character."""

import math

import numpy as np
import safetensors.numpy
from numpy.lib.stride_tricks import sliding_window_view

from kanwu.characters.lexicon import Lexicon, WordClass
from kanwu.characters.ngrams import Ngrams, to_code_points

PHRASE_LENGTH = 4
_SHIFTS = 16 * np.arange(PHRASE_LENGTH, dtype=np.uint64)
_MIN_LOG_COUNT_GAIN = 3
"""Over a written form that the corpus also has."""
_UNCOUNTED_LOG_COUNT = 3
"""Assumed for a phrase that is too rare for the 4-gram counts."""


class Phrases:
    def __init__(self, data: bytes | None, ngrams: Ngrams) -> None:
        """`data` is None for a model without phrases."""
        # [N, 4] code points, most frequent first.
        self._phrases = (
            safetensors.numpy.load(data)["phrases"] if data else np.zeros((0, PHRASE_LENGTH), np.uint16)
        )
        self._ngrams = ngrams
        keys, first_indices = np.unique(_make_keys(self._phrases), return_index=True)
        self._keys = np.append(keys, np.uint64(2**64 - 1))  # A sentinel, so that every search ends in range.
        self._rows = first_indices // PHRASE_LENGTH

    def find_completions(self, points: np.ndarray) -> np.ndarray:
        """Return, for each position, the code point that would complete a phrase there, or 0."""
        completions = np.zeros_like(points)
        if len(points) < PHRASE_LENGTH:
            return completions
        windows = sliding_window_view(points, PHRASE_LENGTH)
        starts, offsets, rows = self._look_up(_make_keys(windows))
        forms = np.stack([windows[starts], self._phrases[rows]])
        written, intended = self._ngrams.get_log_counts(forms, PHRASE_LENGTH)[..., 0]
        is_suspect = (forms[0] != forms[1]).any(1)
        is_suspect &= (written == 0) | (intended - written >= _MIN_LOG_COUNT_GAIN)
        # Of several phrases at one position, the most frequent is assigned last.
        for index in sorted(np.flatnonzero(is_suspect).tolist(), key=rows.__getitem__, reverse=True):
            completions[starts[index] + offsets[index]] = forms[1, index, offsets[index]]
        return completions

    def find_gaps(self, points: np.ndarray) -> list[tuple[int, str]]:
        """Return each (index, character) whose insertion would complete a phrase. `points` are padded."""
        windows = sliding_window_view(points, PHRASE_LENGTH - 1)
        keys = [_make_keys(np.insert(windows, index, 0, 1))[:, index] for index in range(PHRASE_LENGTH)]
        starts, offsets, rows = self._look_up(np.column_stack(keys))
        phrases, indices = self._phrases[rows], starts + offsets
        fills = phrases[np.arange(len(rows)), offsets]
        is_intact = (offsets == 0) & (points[indices - 1] == fills)
        is_intact |= (offsets == PHRASE_LENGTH - 1) & (points[indices] == fills)
        # Three characters that are more frequent than their phrase also occur without it.
        limits = np.maximum(self._ngrams.get_log_counts(phrases, PHRASE_LENGTH), _UNCOUNTED_LOG_COUNT)
        is_gap = (
            ~is_intact & (self._ngrams.get_log_counts(windows[starts], PHRASE_LENGTH - 1) <= limits)[:, 0]
        )
        return sorted(set(zip(indices[is_gap].tolist(), map(chr, fills[is_gap]), strict=True)))

    def _look_up(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the two indices of each match in `keys` [N, 4], and the row of its phrase."""
        indices = np.searchsorted(self._keys, keys)
        starts, offsets = np.nonzero(self._keys[indices] == keys)
        return starts, offsets, self._rows[indices[starts, offsets]]


def select_phrases(lexicon: Lexicon, ngrams: Ngrams) -> bytes:
    """Return a serialised table of the lexicon's idioms and common terms that the corpus attests."""
    words = sorted(
        (cost, word) for word, cost in lexicon.iterate_words(math.inf) if len(word) == PHRASE_LENGTH
    )
    points = to_code_points("".join(word for _, word in words)).reshape(-1, PHRASE_LENGTH)
    classes = np.array([lexicon.get_word_class(word) for _, word in words])
    log_counts = ngrams.get_log_counts(points, PHRASE_LENGTH)[:, 0]
    # Most idioms are too rare for the 4-gram counts, but not for the trigram counts.
    is_idiom = (classes == WordClass.IDIOM) & ngrams.get_log_counts(points, 3).all(1)
    rows = np.flatnonzero(is_idiom | (classes == WordClass.COMMON) & (log_counts > 0))
    rows = rows[np.argsort(-log_counts[rows], kind="stable")]
    return safetensors.numpy.save({"phrases": points[rows].astype(np.uint16)})


def _make_keys(phrases: np.ndarray) -> np.ndarray:
    """[N, 4] code points -> [N, 4] integers. Key `i` packs every character but the one at index `i`."""
    fields = np.minimum(phrases, 0xFFFF).astype(np.uint64) << _SHIFTS
    return fields.sum(1, keepdims=True) - fields
