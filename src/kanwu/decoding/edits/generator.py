"""Generates deletions, swaps and insertions from the `edit` head, n-gram counts and phrases."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kanwu.characters.character_table import UNKNOWN
from kanwu.decoding.candidates import Candidates
from kanwu.decoding.edits.ngram_scores import RADIUS, compare_edits, rank_fills
from kanwu.decoding.packed_batch import PackedBatch, log_softmax
from kanwu.decoding.ranker import logit
from kanwu.decoding.resources import DecodingResources
from kanwu.models.heads import EXTRA, MISSING_BEFORE, SWAPPED_WITH_NEXT
from kanwu.results import Source

MAX_DELETION_LENGTH = 6
_MIN_PROBABILITIES = {"repeat": 0.002, "extra": 0.03, "swapped": 0.005, "missing": 0.02}
_MIN_PAIR_PROBABILITY = 0.1
_GAIN_WEIGHT = 0.5
_MIN_JOINT_SCORES = {"extra": 0.0, "swapped": -1.0, "missing": -1.5}
"""For the head's logit plus _GAIN_WEIGHT times the n-gram gain. Either alone misses most errors."""
_GAPS_PER_CHUNK = 64
_MAX_FILLS = 3
_MIN_FILL_SCORE = -3.0


@dataclass(frozen=True)
class Edits(Candidates):
    repeat_lengths: np.ndarray  # [N], the length of a deletion that repeats the text before it, else 0
    fill_scores: np.ndarray  # [N], the n-gram log-probability of an insertion, else 0
    fill_leads: np.ndarray  # [N], its lead over the gap's best other character, else 0
    completes_phrase: np.ndarray  # [N]


_Row = tuple[int, int, str, str, int, float, float]
"""The fields of `Edits`, without `network_probabilities` and `completes_phrase`."""


def generate_edits(batch: PackedBatch, resources: DecodingResources, source: Source) -> Edits | None:
    is_open_gap = _find_open_gaps(batch)
    phrase_gaps = {gap for gap in resources.phrases.find_gaps(batch.code_points) if is_open_gap[gap[0]]}
    rows = [
        *_find_deletions(batch, source),
        *_find_swaps(batch),
        *_find_insertions(batch, resources, is_open_gap, phrase_gaps),
    ]
    if not rows:
        return None
    starts, ends, replacements, kinds, repeat_lengths, fill_scores, fill_leads = map(
        np.array, zip(*rows, strict=True)
    )
    probabilities = compute_head_probabilities(batch, starts, ends, kinds, repeat_lengths)
    gains = compare_edits(batch.text, [row[:2] for row in rows], [row[2] for row in rows], resources).gains
    is_kept = logit(probabilities) + _GAIN_WEIGHT * gains > [_MIN_JOINT_SCORES[row[3]] for row in rows]
    completes_phrase = np.array([row[0] == row[1] and row[1:3] in phrase_gaps for row in rows])
    is_kept |= (repeat_lengths > 0) | completes_phrase
    probabilities = probabilities * np.exp(fill_scores)
    edits = Edits(
        starts,
        ends,
        replacements,
        kinds,
        probabilities,
        repeat_lengths,
        fill_scores,
        fill_leads,
        completes_phrase,
    )
    return edits.take(np.flatnonzero(is_kept)) if is_kept.any() else None


def compute_head_probabilities(
    batch: PackedBatch, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, repeat_lengths: np.ndarray
) -> np.ndarray:
    """Return the `edit` head's probability of each edit."""
    probabilities = batch.edit_probabilities
    # Either copy of a repeat may be labelled extra. A deletion is as likely as its least likely character.
    positions = np.minimum(starts[:, None] + np.arange(MAX_DELETION_LENGTH), ends[:, None] - 1)
    first_copy = probabilities[positions - repeat_lengths[:, None], EXTRA] * (repeat_lengths > 0)[:, None]
    extra = np.minimum(probabilities[positions, EXTRA] + first_copy, 1).min(1)
    other = probabilities[starts, np.where(kinds == "missing", MISSING_BEFORE, SWAPPED_WITH_NEXT)]
    return np.where(kinds == "extra", extra, other)


def _find_deletions(batch: PackedBatch, source: Source) -> Iterator[_Row]:
    probabilities = batch.edit_probabilities[:, EXTRA] * (batch.character_ids != UNKNOWN)
    repeat_positions = np.flatnonzero(probabilities > _MIN_PROBABILITIES["repeat"]).tolist()
    repeats = sorted({span for position in repeat_positions for span in _find_repeats(batch.text, position)})
    is_extra = probabilities > _MIN_PROBABILITIES["extra"]
    for start, end in repeats:
        is_extra[2 * start - end : end] = False
    # Speakers repeat words, and a transcript records that faithfully.
    spans = [] if source == "speech" else [(start, end, end - start) for start, end in repeats]
    spans += [(start, start + 1, 0) for start in np.flatnonzero(is_extra).tolist()]
    is_extra &= probabilities > _MIN_PAIR_PROBABILITY
    spans += [(start, start + 2, 0) for start in np.flatnonzero(is_extra[:-1] & is_extra[1:]).tolist()]
    for start, end, repeat_length in spans:
        if batch.editable[start:end].all():
            yield start, end, "", "extra", repeat_length, 0.0, 0.0


def _find_repeats(text: str, position: int) -> Iterator[tuple[int, int]]:
    """Yield the last copy of each immediate repeat that starts a copy at `position`."""
    for length in range(1, MAX_DELETION_LENGTH + 1):
        unit = text[position : position + length]
        if text.startswith(unit, position - length) or text.startswith(unit, position + length):
            # Deleting any copy gives the same text, so the rightmost span represents them all.
            start = position
            while text[start] == text[start + length] != "\n":
                start += 1
            yield start, start + length


def _find_swaps(batch: PackedBatch) -> Iterator[_Row]:
    is_likely = batch.edit_probabilities[:-1, SWAPPED_WITH_NEXT] > _MIN_PROBABILITIES["swapped"]
    for start in np.flatnonzero(is_likely & batch.editable[:-1] & batch.editable[1:]).tolist():
        first, second = batch.text[start], batch.text[start + 1]
        if first != second:
            yield start, start + 2, second + first, "swapped", 0, 0.0, 0.0


def _find_open_gaps(batch: PackedBatch) -> np.ndarray:
    """Return whether a character may be inserted before each position."""
    # A gap belongs to the window in which the Han character before it, or else the one after it, is editable.
    is_open = np.append(
        False, np.where(batch.character_ids[:-1] == UNKNOWN, batch.editable[1:], batch.editable[:-1])
    )
    # A window may start or end in the middle of a sentence, as a table cell or a subtitle often does.
    is_open[batch.starts] = is_open[batch.starts + batch.lengths] = False
    return is_open


def _find_insertions(
    batch: PackedBatch,
    resources: DecodingResources,
    is_open_gap: np.ndarray,
    phrase_gaps: set[tuple[int, str]],
) -> Iterator[_Row]:
    is_likely = batch.edit_probabilities[:, MISSING_BEFORE] > _MIN_PROBABILITIES["missing"]
    positions, unranked = np.flatnonzero(is_open_gap & is_likely), set(phrase_gaps)
    for first in range(0, len(positions), _GAPS_PER_CHUNK):
        chunk = positions[first : first + _GAPS_PER_CHUNK]
        character_ids, gains = rank_fills(
            batch.code_points[chunk[:, None] + np.arange(-RADIUS, RADIUS)], resources
        )
        scores = log_softmax(gains)
        for row, rank in np.argwhere(scores[:, :_MAX_FILLS] > _MIN_FILL_SCORE).tolist():
            character = resources.character_table.characters[character_ids[row, rank]]
            score, position = scores[row, rank], int(chunk[row])
            unranked.discard((position, character))
            yield position, position, character, "missing", 0, score, score - scores[row, int(rank == 0)]
    for position, character in sorted(unranked):
        yield position, position, character, "missing", 0, 0.0, 0.0
