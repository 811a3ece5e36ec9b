"""Turns windows into suggestions: encode, generate, rank, rescore, select, and iterate.

Every result depends on one window alone.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from kanwu.decoding.candidates import (
    MIN_CANDIDATE_PROBABILITY,
    CandidateFamily,
    Candidates,
    select_rows_to_rescore,
)
from kanwu.decoding.config import DecodingConfig
from kanwu.decoding.edits.family import EditFamily
from kanwu.decoding.iterative import IterationState
from kanwu.decoding.networks import Networks
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.ranker import Ranker, sigmoid
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.spelling.family import SpellingFamily
from kanwu.decoding.spelling.respellings import add_respellings
from kanwu.decoding.types import Suggestion, Window
from kanwu.decoding.variants import is_variant_or_pronoun_edit
from kanwu.models.folder import ModelFolder
from kanwu.results import Source

_NEXT_ITERATION_THRESHOLD = 0.15
_MAX_ALTERNATIVES = 3


class Scorer:
    def __init__(
        self, model: ModelFolder, config: DecodingConfig, resources: DecodingResources, networks: Networks
    ) -> None:
        self._config, self._resources, self._networks = config, resources, networks
        self._rankers = {file: Ranker(model, file, names) for file, names in config.feature_names.items()}
        self.spelling = SpellingFamily(networks, resources, config)
        self.edits = EditFamily(networks, resources, config)

    def suggest(
        self, windows: Sequence[Window], source: Source, kinds: Collection[str]
    ) -> list[list[Suggestion]]:
        """Return each window's suggestions of `kinds`, in order and not overlapping, for every level."""
        ranked = self._rank_windows(windows, source, kinds)
        suggestions = [self._select_non_adjacent(candidates) for candidates in ranked]

        # A substitution changes its neighbours' context, so rank those again.
        substitutions = [self._get_accepted_substitutions(selected) for selected in suggestions]
        states = {}
        for index, accepted in enumerate(substitutions):
            if self._needs_iteration(accepted, ranked[index], suggestions[index]):
                config = self._config
                states[index] = IterationState(
                    windows[index].text, config.max_iterations, config.iteration_window
                )
                states[index].apply(_to_characters(accepted))
        pending = list(states)
        for _ in range(1, self._config.max_iterations):
            reread = [_restrict_window(windows[index], states[index]) for index in pending]
            results = zip(pending, self._rank_windows(reread, source, ["spelling"]), strict=True)
            pending = []
            for index, candidates in results:
                selected = self._select_non_adjacent(candidates)
                accepted = self._get_accepted_substitutions(selected)
                substitutions[index] += accepted
                if states[index].apply(_to_characters(accepted)) and self._needs_iteration(
                    accepted, candidates + ranked[index], selected + suggestions[index]
                ):
                    pending.append(index)

        for index, state in states.items():
            merged = _merge_changes(state.get_changes(), substitutions[index])
            others = [other for other in suggestions[index] if other not in substitutions[index]]
            suggestions[index] = merged + [other for other in others if not any(map(other.touches, merged))]
        return list(map(sorted, suggestions))

    def encode(self, windows: Sequence[Window], source: Source) -> PackedBatch:
        thresholds = [self.spelling.generator.compute_exit_thresholds(window, source) for window in windows]
        return PackedBatch(windows, self._networks.primary, self._resources.character_table, thresholds)

    def _rank_windows(
        self, windows: Sequence[Window], source: Source, kinds: Collection[str]
    ) -> list[list[Suggestion]]:
        """Return each window's candidates above MIN_CANDIDATE_PROBABILITY, best first."""
        ranked: list[list[Suggestion]] = [[] for _ in windows]
        if not windows:
            return ranked
        batch = self.encode(windows, source)
        families: list[CandidateFamily[Any]] = [self.spelling] if "spelling" in kinds else []
        families += [self.edits] if set(kinds) - {"spelling"} else []
        for family in families:
            if (candidates := family.generate(batch, source)) is None:
                continue
            probabilities = self._rank_candidates(family, batch, candidates, source)
            rows = np.flatnonzero(probabilities > MIN_CANDIDATE_PROBABILITY)
            for index, suggestion in make_suggestions(batch, candidates.take(rows), probabilities[rows]):
                if suggestion.kind in kinds and not is_variant_or_pronoun_edit(
                    windows[index].text, suggestion
                ):
                    ranked[index].append(suggestion)
        if "spelling" in kinds and (confidence := self._config.respelling_confidence):
            for index, window in enumerate(windows):
                ranked[index] = add_respellings(ranked[index], window, confidence, self._resources)
        return [sorted(candidates, key=lambda candidate: -candidate.confidence) for candidates in ranked]

    def _rank_candidates(
        self, family: CandidateFamily[Any], batch: PackedBatch, candidates: Candidates, source: Source
    ) -> np.ndarray:
        """Return each candidate's calibrated probability."""
        if family.ranker_file not in self._rankers:
            return candidates.network_probabilities
        features = family.extract_features(batch, candidates, source)
        logits = self._rankers[family.ranker_file].compute_logits(features)
        rows = select_rows_to_rescore(candidates, sigmoid(logits), family.config.rescoring_range)
        if len(rows) and (verifier := self._rankers.get(family.verifier_file)):
            features = {name: values[rows] for name, values in (features | {"ranked": logits}).items()}
            features |= family.rescore(batch, candidates.take(rows), source, verifier.feature_prefixes)
            logits[rows] = verifier.compute_logits(features)
        slope, offset = family.config.calibration
        return sigmoid(slope * logits + offset)

    def _select_non_adjacent(self, ranked: list[Suggestion]) -> list[Suggestion]:
        """Return the best suggestions that do not touch. Two that do are often two fixes for one word."""
        selected: list[Suggestion] = []
        # Thresholds differ by kind, and a rejected suggestion must not displace an accepted one.
        for suggestion in sorted(ranked, key=self._is_accepted, reverse=True):
            if not any(map(suggestion.touches, selected)):
                same_span = [
                    other for other in ranked if other[:2] == suggestion[:2] and other is not suggestion
                ]
                alternatives = [other.replacement for other in same_span if other.kind == suggestion.kind]
                selected.append(suggestion._replace(alternatives=tuple(alternatives[:_MAX_ALTERNATIVES])))
        return selected

    def _is_accepted(self, suggestion: Suggestion) -> bool:
        return suggestion.confidence >= self._config.thresholds[suggestion.kind]["balanced"]

    def _get_accepted_substitutions(self, selected: list[Suggestion]) -> list[Suggestion]:
        return [other for other in selected if other.kind == "spelling" and self._is_accepted(other)]

    def _needs_iteration(
        self, accepted: list[Suggestion], ranked: list[Suggestion], selected: list[Suggestion]
    ) -> bool:
        """With a ranker, iterate only if an undecided substitution is near an accepted one."""
        if not accepted or not self._rankers:
            return bool(accepted)
        decided = [other for other in selected if self._is_accepted(other)]
        return any(
            other.kind == "spelling"
            and other.confidence > _NEXT_ITERATION_THRESHOLD
            and any(abs(other.start - suggestion.start) <= 2 for suggestion in accepted)
            and not any(cover.start <= other.start and other.end <= cover.end for cover in decided)
            for other in ranked
        )


def make_suggestions(
    batch: PackedBatch, candidates: Candidates, confidences: np.ndarray
) -> list[tuple[int, Suggestion]]:
    """Return each candidate's window index, and the candidate in that window's coordinates."""
    window_indices, starts = batch.locate(candidates.starts)
    ends = starts + candidates.ends - candidates.starts
    fields = (
        array.tolist() for array in (starts, ends, candidates.replacements, confidences, candidates.kinds)
    )
    return list(zip(window_indices.tolist(), map(Suggestion, *fields), strict=True))


def _to_characters(substitutions: list[Suggestion]) -> dict[int, str]:
    return {
        position: character
        for suggestion in substitutions
        for position, character in enumerate(suggestion.replacement, suggestion.start)
    }


def _restrict_window(window: Window, state: IterationState) -> Window:
    active = state.active_positions or ()
    return Window(
        state.text, [is_editable and index in active for index, is_editable in enumerate(window.editable)]
    )


def _merge_changes(changes: dict[int, str], history: list[Suggestion]) -> list[Suggestion]:
    """Return one suggestion for each run of changed positions, which several iterations may have made."""
    merged = []
    for start in (position for position in changes if position - 1 not in changes):
        end = start + 1
        while end in changes:
            end += 1
        replacement = "".join(changes[position] for position in range(start, end))
        sources = [
            next(old for old in reversed(history) if old.start <= index < old.end)
            for index in range(start, end)
        ]
        suggestion = Suggestion(start, end, replacement, min(source.confidence for source in sources))
        merged.append(sources[0] if sources[0][:3] == suggestion[:3] else suggestion)
    return merged
