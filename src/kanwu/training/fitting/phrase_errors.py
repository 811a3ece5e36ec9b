"""Ranker examples for phrase candidates, which labelled pairs have too few of."""

import random
from collections.abc import Sequence
from itertools import accumulate, islice

import numpy as np

from kanwu.characters.lexicon import WordClass
from kanwu.characters.ngrams import to_code_points
from kanwu.characters.phrases import PHRASE_LENGTH
from kanwu.decoding.edits.ngram_scores import RADIUS, rank_fills
from kanwu.decoding.resources import DecodingResources
from kanwu.evaluation.readers import Pair

_MAX_FILL_RANK = 6


def make_phrase_pairs(lines: Sequence[str], resources: DecodingResources, count: int) -> list[Pair]:
    """Return up to `count` lines with a garbled idiom, and twice as many that merely resemble one."""
    rng = random.Random(0)
    garbled = (pair for line in lines if (pair := _garble_idiom(line, resources, rng)))
    similar = (Pair(line, line) for line in reversed(lines) if _resembles_idiom(line, resources))
    return [*islice(garbled, count), *islice(similar, 2 * count)]


def make_phrase_gap_pairs(lines: Sequence[str], resources: DecodingResources, count: int) -> list[Pair]:
    """Return up to `count` lines with a character deleted from an idiom."""
    rng = random.Random(0)
    located = ((line, _sample_idiom_index(line, resources, rng)) for line in lines)
    pairs = (Pair(line[:index] + line[index + 1 :], line) for line, (_, index) in located if index >= 0)
    return list(islice(pairs, count))


def _garble_idiom(line: str, resources: DecodingResources, rng: random.Random) -> Pair | None:
    """Replace one character of an idiom with another that the n-grams find plausible there."""
    start, index = _sample_idiom_index(line, resources, rng)
    if index < 0:
        return None
    context = line[:index][-RADIUS:].rjust(RADIUS) + line[index + 1 :][:RADIUS].ljust(RADIUS)
    fills, _ = rank_fills(to_code_points(context)[None], resources)
    character = resources.character_table.characters[rng.choice(fills[0, :_MAX_FILL_RANK].tolist())]
    written = line[:index] + character + line[index + 1 :]
    is_word = resources.lexicon.get_cost(written[start : start + PHRASE_LENGTH]) is not None
    return None if is_word else Pair(written, line)


def _sample_idiom_index(line: str, resources: DecodingResources, rng: random.Random) -> tuple[int, int]:
    """Return the start of the first idiom in `line` and a random index in it, or (-1, -1)."""
    words, _ = resources.lexicon.segment(line)
    for word, start in zip(words, accumulate(map(len, words), initial=0), strict=False):
        if len(word) == PHRASE_LENGTH and _is_idiom(word, resources):
            return start, start + rng.randrange(PHRASE_LENGTH)
    return -1, -1


def _resembles_idiom(line: str, resources: DecodingResources) -> bool:
    completions = resources.phrases.find_completions(to_code_points(line))
    for index in np.flatnonzero(completions).tolist():
        completed = line[:index] + chr(completions[index]) + line[index + 1 :]
        starts = range(max(0, index + 1 - PHRASE_LENGTH), index + 1)
        if any(_is_idiom(completed[start : start + PHRASE_LENGTH], resources) for start in starts):
            return True
    return False


def _is_idiom(word: str, resources: DecodingResources) -> bool:
    return resources.lexicon.get_word_class(word) == WordClass.IDIOM
