"""N-gram evidence for edits that change the length: likelihood gains, and the characters that fit a gap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kanwu.characters.ngrams import ORDERS, to_code_points
from kanwu.decoding.resources import DecodingResources

RADIUS = ORDERS[-1] - 1
_FILL_VOCABULARY_SIZE = 3500
_FILL_SHORTLIST_LENGTH = 40


class Comparison(NamedTuple):
    """N edits, each with RADIUS characters on either side. The first axis is (as written, as edited)."""

    lengths: np.ndarray  # [2, N, 1], of the span
    log_counts: list[np.ndarray]  # for each order, [2, N, n-grams]
    gains: np.ndarray  # [N], the edit's change in log-likelihood


def compare_edits(
    text: str, spans: Sequence[tuple[int, int]], replacements: Sequence[str], resources: DecodingResources
) -> Comparison:
    middles = [text[start:end] for start, end in spans], replacements
    lengths = np.array([list(map(len, row)) for row in middles])[..., None]
    width = 2 * RADIUS + int(lengths.max())
    contexts = "".join(
        (text[start - RADIUS : start] + middle + text[end : end + RADIUS]).ljust(width)
        for row in middles
        for (start, end), middle in zip(spans, row, strict=True)
    )
    log_counts, scores = _score_characters(to_code_points(contexts).reshape(2, len(spans), width), resources)
    # A cumulative sum adds in one order, whatever the width.
    written, edited = np.take_along_axis(scores.cumsum(-1), lengths + RADIUS - 1, -1)[..., 0]
    return Comparison(lengths, log_counts, edited - written)


def rank_fills(contexts: np.ndarray, resources: DecodingResources) -> tuple[np.ndarray, np.ndarray]:
    """Return character ids for the middle of each row of 2 * RADIUS code points, best first, and their gains.

    N-gram counts cost a hundredth of a masked pass, which is left to the rescoring of likely insertions.
    """
    character_ids = np.array(
        [_shortlist_fills(context[RADIUS - 1], context[RADIUS], resources) for context in contexts]
    )
    filled = np.insert(contexts, RADIUS, 0, 1)[:, None].repeat(character_ids.shape[1], 1)
    filled[..., RADIUS] = resources.character_table.points[character_ids]
    edited, written = (_score_characters(points, resources)[1].sum(-1) for points in (filled, contexts))
    order = np.argsort(-edited, 1, kind="stable")
    gains = edited - written[:, None]
    return np.take_along_axis(character_ids, order, 1), np.take_along_axis(gains, order, 1)


def _shortlist_fills(left: int, right: int, resources: DecodingResources) -> np.ndarray:
    table = resources.character_table
    character_ids = resources.candidate_ids[:_FILL_VOCABULARY_SIZE]
    trigrams = np.stack(np.broadcast_arrays(left, table.points[character_ids], right)).T
    before, after = resources.ngrams.get_log_counts(trigrams, 2).T
    # Under a bigram model, a fill's probability is the product of its two bigram counts over its own count.
    scores = before + after - table.log_frequency[character_ids] / np.log(2)
    scores[(before == 0) & (after == 0)] = -np.inf
    count = min(_FILL_SHORTLIST_LENGTH, len(scores))
    return character_ids[np.sort(np.argpartition(scores, -count)[-count:])]


def _score_characters(
    points: np.ndarray, resources: DecodingResources
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each order's log counts, and the log-probability of each character after the first RADIUS."""
    frequencies = resources.character_table.get_frequencies(points)
    log_counts = resources.ngrams.get_consistent_log_counts(points, frequencies)
    return log_counts, resources.ngrams.compute_log_probabilities(frequencies, log_counts)
