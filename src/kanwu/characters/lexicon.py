"""A word lexicon with unigram costs, and minimum-cost word segmentation."""

import math
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import accumulate

import marisa_trie
import safetensors.numpy

from kanwu.characters import tables

MAX_WORD_LENGTH = 8
COST_STEP = 0.1
"""A word's cost is its negative log frequency, stored in one byte in steps of this size."""
_UNKNOWN_COST = 200


class WordClass(IntEnum):
    COMMON = 0
    PERSON = 1
    PLACE = 2
    OTHER_NAME = 3
    IDIOM = 4


class Lexicon:
    def __init__(self, trie: bytes, attributes: bytes) -> None:
        self._trie = marisa_trie.Trie().frombytes(trie)
        arrays = safetensors.numpy.load(attributes)
        self._costs = arrays["cost"].tobytes()
        self._classes = arrays["word_class"].tobytes()

    def get_cost(self, word: str) -> float | None:
        """Return the negative log frequency of `word`, or None if it is not in the lexicon."""
        word_id = self._trie.get(word)
        return None if word_id is None else self._costs[word_id] * COST_STEP

    def get_word_class(self, word: str) -> int:
        word_id = self._trie.get(word)
        return WordClass.COMMON if word_id is None else self._classes[word_id]

    def iterate_words(self, max_cost: float) -> Iterator[tuple[str, float]]:
        """Yield each word whose cost is below `max_cost`, with that cost."""
        for word_id, steps in enumerate(self._costs):
            if steps * COST_STEP < max_cost:
                yield self._trie.restore_key(word_id), steps * COST_STEP

    def segment(self, text: str) -> tuple[list[str], float]:
        """Return the minimum-cost segmentation into words and single characters, and its cost."""
        prefixes, costs = self._trie.iter_prefixes_with_ids, self._costs
        suffix_costs = [0] * (len(text) + 1)
        lengths = [1] * len(text)
        for start in range(len(text) - 1, -1, -1):
            best = _UNKNOWN_COST + suffix_costs[start + 1]
            for word, word_id in prefixes(text[start : start + MAX_WORD_LENGTH]):
                cost = costs[word_id] + suffix_costs[start + len(word)]
                if cost <= best:
                    best, lengths[start] = cost, len(word)
            suffix_costs[start] = best
        words = []
        start = 0
        while start < len(text):
            words.append(text[start : start + lengths[start]])
            start += lengths[start]
        return words, suffix_costs[0] * COST_STEP

    def is_in_word(self, text: str, index: int) -> bool:
        """Return whether the character at `index` is part of a word of two or more characters."""
        boundaries = set(accumulate(map(len, self.segment(text)[0]), initial=0))
        return not {index, index + 1} <= boundaries


@cache
def load_default_lexicon() -> Lexicon:
    return Lexicon(tables.read_default(tables.WORDS), tables.read_default(tables.WORD_ATTRIBUTES))


def find_word_boundaries(text: str) -> set[int]:
    """Return the word boundaries of simplified `text`, including 0 and its length."""
    words, _ = load_default_lexicon().segment(text)
    return set(accumulate(map(len, words), initial=0))


def count_words(word: str) -> int:
    """Return the occurrences of `word` per billion words, or 0 if it is not in the lexicon."""
    cost = load_default_lexicon().get_cost(word)
    return 0 if cost is None else math.ceil(1e9 * math.exp(-cost))
