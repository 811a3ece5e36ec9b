"""Generates a shortlist of substitutions at the positions with a high error logit."""

from typing import NamedTuple

import numpy as np

from kanwu.characters.character_table import GLYPH_NORM, UNKNOWN
from kanwu.characters.ngrams import to_code_points
from kanwu.decoding.config import DecodingConfig
from kanwu.decoding.packed_batch import PackedBatch, log_softmax
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.spelling.candidates import Substitutions, get_contexts
from kanwu.decoding.spelling.features import count_confusable_bigrams
from kanwu.decoding.types import Window
from kanwu.results import Source

_SHORTLIST_LENGTH = 12
_MAX_CHARACTERS = 4
_MAX_WORDS = 3
_MIN_SHORTLIST_SCORE = -4.5
_MIN_SCORE = -12.0
_MIN_WORD_SCORE = -8.0
_CONFUSABLE_ERROR_BIAS = 3.0
"""Real-word errors get the lowest error logits, so bigrams that are known errors pass a lower gate."""
_PHRASE_ERROR_BIAS = 4.5
"""A garbled idiom, such as 唇枪舌战, often consists of real words, so it passes a lower gate still."""
_EXIT_MARGIN = 1.0
"""The `exit` head underestimates real-word errors, which only the upper layers detect."""
_NGRAM_WEIGHT = 0.6
_CONFUSABLE_SCORE_BIAS = 4.0
_POSITIONS_PER_CHUNK = 128
"""Bounds the memory of the [positions, C] arrays."""


class _Shortlist(NamedTuple):
    """Single characters, as flattened [positions, shortlist length] arrays, best first."""

    positions: np.ndarray
    intended_ids: np.ndarray
    scores: np.ndarray
    keep_scores: np.ndarray
    priors: np.ndarray
    ranks: np.ndarray
    runner_up_scores: np.ndarray


class CandidateGenerator:
    def __init__(self, resources: DecodingResources, config: DecodingConfig) -> None:
        self._resources, self._config = resources, config
        self._glyphs = resources.character_table.glyphs[resources.candidate_ids].astype(np.float32)

    def compute_exit_thresholds(self, window: Window, source: Source) -> np.ndarray:
        """A position needs the upper layers only if it might pass the gate of `generate`."""
        points = to_code_points(window.text)
        gates = self._compute_gates(points, self._find_phrase_ids(points), source)
        return np.where(window.editable, gates - _EXIT_MARGIN, np.inf)

    def generate(self, batch: PackedBatch, source: Source) -> Substitutions | None:
        phrase_ids = self._find_phrase_ids(batch.code_points)
        gates = self._compute_gates(batch.code_points, phrase_ids, source)
        positions = np.flatnonzero(batch.editable & (batch.error_logits > gates))
        if not len(positions):
            return None
        chunks = [
            self._make_shortlist(batch, positions[first : first + _POSITIONS_PER_CHUNK], phrase_ids, source)
            for first in range(0, len(positions), _POSITIONS_PER_CHUNK)
        ]
        shortlist = _Shortlist(*(np.concatenate(field).ravel() for field in zip(*chunks, strict=True)))
        shortlist_scores = self._compute_shortlist_scores(batch, shortlist)
        shortlist_scores[shortlist.intended_ids == phrase_ids[shortlist.positions]] = np.inf
        shortlist_scores = shortlist_scores.reshape(len(positions), -1)
        best = np.argsort(-shortlist_scores, 1, kind="stable")[:, :_MAX_CHARACTERS]
        best += shortlist_scores.shape[1] * np.arange(len(positions))[:, None]
        best = best[shortlist_scores.flat[best] > _MIN_SHORTLIST_SCORE]
        rows = np.concatenate([best[:, None].repeat(2, 1), self._find_words(shortlist, positions)])
        return (
            self._make_substitutions(_Shortlist(*(field[rows] for field in shortlist))) if len(rows) else None
        )

    def score_characters(
        self, batch: PackedBatch, positions: np.ndarray, source: Source
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the [positions, C + 1] log-probabilities, and the priors that they include."""
        written_ids = batch.character_ids[positions]
        priors = self._compute_priors(written_ids, source)
        keep_biases = self._config.keep_bias - self._config.keep_error_weight * batch.error_logits[positions]
        priors[np.arange(len(positions)), self._resources.output_columns[written_ids]] = keep_biases
        return log_softmax(batch.compute_logits(positions) + priors), priors

    def _find_phrase_ids(self, code_points: np.ndarray) -> np.ndarray:
        """Return, for each position, the id of an output character that completes a phrase, or UNKNOWN."""
        resources = self._resources
        ids = resources.character_table.get_ids(resources.phrases.find_completions(code_points))
        return np.where(resources.output_columns[ids] < len(resources.candidate_ids), ids, UNKNOWN)

    def _compute_gates(self, code_points: np.ndarray, phrase_ids: np.ndarray, source: Source) -> np.ndarray:
        is_confusable = self._resources.confusion_counts.find_confusable_bigrams(code_points)
        biases = np.where(phrase_ids == UNKNOWN, _CONFUSABLE_ERROR_BIAS * is_confusable, _PHRASE_ERROR_BIAS)
        return self._config.min_error_logits.get(source, -np.inf) - biases

    def _make_shortlist(
        self, batch: PackedBatch, positions: np.ndarray, phrase_ids: np.ndarray, source: Source
    ) -> tuple[np.ndarray, ...]:
        scores, priors = self.score_characters(batch, positions, source)
        written = np.arange(len(positions)), self._resources.output_columns[batch.character_ids[positions]]
        keep_scores = scores[written]
        scores[written] = -100
        count = min(_SHORTLIST_LENGTH, scores.shape[1] - 2)
        columns = np.argpartition(scores[:, :-1], -count, 1)[:, -count:]
        columns = np.take_along_axis(columns, np.argsort(-np.take_along_axis(scores, columns, 1), 1), 1)
        # The prior excludes a near-synonym, so a phrase's character displaces the last candidate.
        phrase_columns = self._resources.output_columns[phrase_ids[positions]]
        is_absent = (phrase_ids[positions] != UNKNOWN) & (columns != phrase_columns[:, None]).all(1)
        columns[is_absent, -1] = phrase_columns[is_absent]
        best_scores, ranks = np.take_along_axis(scores, columns, 1), np.arange(count)
        return np.broadcast_arrays(
            positions[:, None],
            self._resources.candidate_ids[columns],
            best_scores,
            keep_scores[:, None],
            np.take_along_axis(priors, columns, 1),
            ranks,
            best_scores[:, (ranks == 0).astype(int)],
        )

    def _compute_priors(self, written_ids: np.ndarray, source: Source) -> np.ndarray:
        priors = np.zeros((len(written_ids), len(self._resources.output_token_ids)), np.float32)
        priors[:, -1] = -100
        if self._resources.prior:
            for row, written_id in zip(priors, written_ids, strict=True):
                row[:-1] = self._resources.prior.compute_row(written_id)[self._resources.prior_columns]
            if source == "ocr":
                # Integers this small multiply exactly, so the order of summation does not matter.
                glyphs = self._resources.character_table.glyphs[written_ids].astype(np.float32)
                shape_priors = np.minimum(13 * (glyphs @ self._glyphs.T) / GLYPH_NORM**2 - 11, -3)
                priors[:, :-1] = np.maximum(priors[:, :-1] - 2, shape_priors)
        return priors

    def _compute_shortlist_scores(self, batch: PackedBatch, shortlist: _Shortlist) -> np.ndarray:
        """Return the network's scores, raised where trigram or confusion counts support a candidate."""
        scores = shortlist.scores.copy()
        rows = np.flatnonzero(scores > _MIN_SCORE)
        positions, ids = (field[rows, None] for field in (shortlist.positions, shortlist.intended_ids))
        contexts = get_contexts(batch, self._resources.character_table, positions, ids, 2)[..., :5]
        written, intended = self._resources.ngrams.get_log_counts(contexts, 3).max(-1)
        scores[rows] += _NGRAM_WEIGHT * np.maximum(intended - written, 0)
        is_confusable = count_confusable_bigrams(self._resources.confusion_counts, *contexts[..., 1:4]) > 0
        scores[rows] += _CONFUSABLE_SCORE_BIAS * is_confusable
        return scores

    def _find_words(self, shortlist: _Shortlist, positions: np.ndarray) -> np.ndarray:
        """Return [words, 2] rows of `shortlist`, at adjacent positions, that form a lexicon word."""
        characters, lexicon = self._resources.character_table.characters, self._resources.lexicon
        scores = shortlist.scores.reshape(len(positions), -1)
        lefts = np.flatnonzero(np.diff(positions) == 1)
        totals = scores[lefts, :, None] + scores[lefts + 1, None, :]
        pairs, firsts, seconds = np.nonzero(totals > _MIN_WORD_SCORE)
        rows = np.column_stack([firsts, seconds + scores.shape[1]]) + scores.shape[1] * lefts[pairs, None]
        words_by_pair: dict[int, list[int]] = {}
        intended_ids = shortlist.intended_ids[rows].tolist()
        for row in np.argsort(-totals[pairs, firsts, seconds], kind="stable").tolist():
            words = words_by_pair.setdefault(pairs[row], [])
            first, second = intended_ids[row]
            if len(words) < _MAX_WORDS and lexicon.get_cost(characters[first] + characters[second]):
                words.append(row)
        return rows[[row for words in words_by_pair.values() for row in words]]

    def _make_substitutions(self, pairs: _Shortlist) -> Substitutions:
        characters = self._resources.character_table.characters
        starts, lasts = pairs.positions.T
        is_word = starts != lasts
        replacements = [
            characters[first] + characters[second] * has_second
            for (first, second), has_second in zip(pairs.intended_ids.tolist(), is_word.tolist(), strict=True)
        ]
        probabilities = np.exp(pairs.scores[:, 0] + pairs.scores[:, 1] * is_word)
        kinds = np.full(len(starts), "spelling")
        return Substitutions(starts, lasts + 1, np.array(replacements), kinds, probabilities, *pairs[1:])
