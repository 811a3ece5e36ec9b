"""The candidate family of the `spelling` check, and its rescoring passes."""

from collections.abc import Collection

import numpy as np

from kanwu.decoding.config import DecodingConfig
from kanwu.decoding.features import add_prefix, extract_nearby_head_features
from kanwu.decoding.masked_scoring import reencode_candidates, score_masked
from kanwu.decoding.networks import Networks
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.spelling.candidates import Substitutions
from kanwu.decoding.spelling.features import extract_features
from kanwu.decoding.spelling.generator import CandidateGenerator
from kanwu.decoding.types import Features
from kanwu.results import Source


class SpellingFamily:
    ranker_file = "ranker.onnx"
    verifier_file = "verifier.onnx"

    def __init__(self, networks: Networks, resources: DecodingResources, config: DecodingConfig) -> None:
        self._networks, self._resources = networks, resources
        self.generator = CandidateGenerator(resources, config)
        self.config = config.spelling

    def generate(self, batch: PackedBatch, source: Source) -> Substitutions | None:
        return self.generator.generate(batch, source)

    def extract_features(self, batch: PackedBatch, candidates: Substitutions, source: Source) -> Features:
        return extract_features(batch, candidates, self._resources, source)

    def rescore(
        self, batch: PackedBatch, candidates: Substitutions, source: Source, passes: Collection[str]
    ) -> Features:
        features: Features = {}
        if "masked" in passes:
            features |= add_prefix("masked", self._run_masked_pass(batch, candidates))
        if "rescorer" in passes:
            features |= add_prefix("rescorer", self._run_rescorer(batch, candidates, source))
        return features

    def _run_masked_pass(self, batch: PackedBatch, candidates: Substitutions) -> Features:
        """Mask each distinct span, and score its candidates with the primary network."""
        spans, span_indices = np.unique(candidates.positions, axis=0, return_inverse=True)
        window_indices, indices = batch.locate(spans)
        requests = [
            (batch.windows[row].text, *pair) for row, pair in zip(window_indices[:, 0], indices, strict=True)
        ]
        scores = score_masked(self._networks.primary, requests)[span_indices.ravel()]
        features = self._compare_scores(scores, batch, candidates)
        return features | {
            "margin_with_prior": features["margin"] + candidates.sum_characters(candidates.priors)
        }

    def _run_rescorer(self, batch: PackedBatch, candidates: Substitutions, source: Source) -> Features:
        """Score the candidates with the larger network, as the primary network scored them."""
        rescorer, table = self._networks.load_rescorer(), self._resources.character_table
        contexts, candidates = reencode_candidates(rescorer, table, batch, candidates)
        positions, rows = np.unique(candidates.positions, return_inverse=True)
        scores, _ = self.generator.score_characters(contexts, positions, source)
        features = self._compare_scores(scores[rows.reshape(-1, 2)], contexts, candidates)
        features["doubt"] = contexts.error_logits[candidates.positions].min(1)
        return features | extract_nearby_head_features(contexts, candidates.starts)

    def _compare_scores(self, scores: np.ndarray, batch: PackedBatch, candidates: Substitutions) -> Features:
        """`scores` [N, 2, C + 1] are log-probabilities at each candidate's positions."""
        intended, written = (
            np.take_along_axis(scores, self._resources.output_columns[ids][..., None], -1)[..., 0]
            for ids in (candidates.intended_ids, batch.character_ids[candidates.positions])
        )
        best = scores.max(-1)
        return {
            "score": candidates.sum_characters(intended),
            "keep": candidates.sum_characters(written),
            "margin": candidates.sum_characters(intended - written),
            "lead": (intended - best).min(1),
            "best": best.min(1),
        }
