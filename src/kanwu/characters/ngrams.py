"""Counts of character 2-, 3- and 4-grams in the corpus, as a hash table of logarithmic counts."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce

import numpy as np
import safetensors.numpy

from kanwu.characters import tables

ORDERS = (2, 3, 4)
SLOTS_PER_BUCKET = 8
"""A slot holds a 12-bit fingerprint and a 4-bit log count, so one lookup in 600 is a false positive."""
_NON_HAN_COUNT_FACTOR = 3
"""Multiplies the minimum count of an n-gram with punctuation, a digit or a letter, which predicts less."""
_FORMAT_1_CORPUS_LENGTH = 50_000_000
_UNIGRAM_MARGIN = 2
"""In bits. Character frequencies come from another sample of text than the table does."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def to_code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


class Ngrams:
    def __init__(self, data: bytes) -> None:
        arrays = safetensors.numpy.load(data)
        self._table = arrays["table"]  # [buckets, slots]
        self._corpus_length = int(arrays.get("corpus_length", [_FORMAT_1_CORPUS_LENGTH])[0])

    def get_log_counts(self, points: np.ndarray, order: int) -> np.ndarray:
        """Return the bit length of the count of each n-gram along the last axis: 0 if it is unseen."""
        buckets, fingerprints = _split_hashes(_hash_ngrams(points, order), len(self._table))
        # A slot with a matching fingerprint is left with its count alone.
        slots = self._table.take(buckets, 0) ^ (fingerprints << 4)[..., None]
        slots *= slots < 16
        # Elementwise maxima are several times as fast as a reduction along so short an axis.
        return reduce(np.maximum, np.moveaxis(slots, -1, 0)).astype(np.int8)

    def get_consistent_log_counts(self, points: np.ndarray, frequencies: np.ndarray) -> list[np.ndarray]:
        """Return the log counts of every order, each capped by those of its two shorter n-grams.

        That removes nearly all false positives, which would otherwise win a search over many candidates.
        """
        log_counts = [np.frexp(frequencies * self._corpus_length)[1].astype(np.int8) + _UNIGRAM_MARGIN]
        for order in ORDERS:
            limits = np.minimum(log_counts[-1][..., :-1], log_counts[-1][..., 1:])
            log_counts.append(np.minimum(self.get_log_counts(points, order), limits))
        return log_counts[1:]

    def compute_log_probabilities(
        self, frequencies: np.ndarray, log_counts: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Return the interpolated 4-gram log-probability of each character from the fourth on.

        `frequencies` [..., L] are the unigram frequencies, and `log_counts` has an array per order.
        """
        length = frequencies.shape[-1] - ORDERS[-1] + 1
        probabilities = frequencies[..., -length:]
        context_counts = frequencies * self._corpus_length
        for order_log_counts in log_counts:
            counts = np.where(order_log_counts > 0, 0.75 * 2.0**order_log_counts, 0)
            ngram_counts = counts[..., -length:]
            total = np.maximum(context_counts[..., -length - 1 : -1], ngram_counts)
            # Witten-Bell smoothing, with the number of distinct successors estimated from the context count.
            successor_count = 3 * np.sqrt(total) + 2
            probabilities = (ngram_counts + successor_count * probabilities) / (total + successor_count)
            context_counts = counts
        return np.log(probabilities)

    def supports_replacement(self, before: str, written: str, intended: str, after: str) -> bool:
        """Return whether the corpus has `intended` beside a neighbour, and `written` no more often.

        That rejects a match inside a name or across two words. Both forms have two or more characters.
        """
        left, right = before[-1:] or "。", after[:1] or "。"
        trigrams = "".join(left + word[:2] + word[-2:] + right for word in (written, intended))
        counts = self.get_log_counts(to_code_points(trigrams).reshape(2, 2, 3), 3)
        return bool(counts[1].any() and np.all(counts[0] <= counts[1]))

    def add_text(self, lines: Iterable[str], weight: int) -> bytes:
        """Return the serialised table with the n-grams of `lines` added, each counted `weight` times."""
        hashes, counts = _count_hashes(to_code_points("\n".join(lines)), (1, 1, 1), non_han_factor=1)
        buckets, slots = np.nonzero(self._table)
        new_buckets, fingerprints = _split_hashes(hashes, len(self._table))
        entries = np.concatenate([self._table[buckets, slots], _make_entries(fingerprints, counts * weight)])
        return _serialise(
            np.concatenate([buckets, new_buckets]), entries, self._table.shape, self._corpus_length
        )


def count_ngrams(lines: Iterable[str], buckets: int, min_counts: tuple[int, ...]) -> bytes:
    """Return a serialised table of the n-grams that reach their order's entry in `min_counts`."""
    points = to_code_points("\n".join(lines))
    hashes, counts = _count_hashes(points, min_counts, _NON_HAN_COUNT_FACTOR)
    indices, fingerprints = _split_hashes(hashes, buckets)
    return _serialise(indices, _make_entries(fingerprints, counts), (buckets, SLOTS_PER_BUCKET), len(points))


@cache
def load_default_ngrams() -> Ngrams:
    return Ngrams(tables.read_default(tables.NGRAMS))


def _hash_ngrams(points: np.ndarray, order: int) -> np.ndarray:
    points = points.astype(np.uint64)
    hashes = points * _MULTIPLIER
    for offset in range(1, order):
        hashes = hashes[..., :-1]
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ points[..., offset:]) * _MULTIPLIER
    return hashes


def _split_hashes(hashes: np.ndarray, bucket_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the bucket index and the fingerprint of each hash."""
    fingerprints = (hashes >> np.uint64(52)).astype(np.uint16)
    return ((hashes >> np.uint64(20)).astype(np.uint32) % bucket_count).astype(np.intp), fingerprints


def _count_hashes(
    points: np.ndarray, min_counts: tuple[int, ...], non_han_factor: int
) -> tuple[np.ndarray, np.ndarray]:
    kept_hashes, kept_counts = [], []
    is_han = (points >= 0x4E00) & (points <= 0x9FFF)
    for order, min_count in zip(ORDERS, min_counts, strict=True):
        is_han = is_han[:-1] & is_han[1:]
        all_hashes = _hash_ngrams(points, order)
        for is_selected, limit in ((is_han, min_count), (~is_han, min_count * non_han_factor)):
            hashes, counts = np.unique(all_hashes[is_selected], return_counts=True)
            kept_hashes.append(hashes[counts >= limit])
            kept_counts.append(counts[counts >= limit])
    return np.concatenate(kept_hashes), np.concatenate(kept_counts)


def _make_entries(fingerprints: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return fingerprints << 4 | np.minimum(np.frexp(counts)[1], 15).astype(np.uint16)


def _serialise(buckets: np.ndarray, entries: np.ndarray, shape: tuple[int, ...], corpus_length: int) -> bytes:
    """A full bucket keeps its most frequent entries."""
    order = np.argsort(buckets << 4 | (15 - (entries & 15)), kind="stable")
    buckets, entries = buckets[order], entries[order]
    slots = np.arange(len(buckets)) - np.searchsorted(buckets, buckets)
    is_kept = slots < shape[1]
    table = np.zeros(shape, np.uint16)
    table[buckets[is_kept], slots[is_kept]] = entries[is_kept]
    return safetensors.numpy.save({"table": table, "corpus_length": np.array([corpus_length])})
