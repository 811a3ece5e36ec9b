"""The candidate family of the `missing`, `extra` and `swapped` checks, and its rescoring passes."""

from collections.abc import Collection

import numpy as np

from kanwu.decoding.config import DecodingConfig
from kanwu.decoding.edits.features import compute_head_logits, extract_features
from kanwu.decoding.edits.generator import Edits, generate_edits
from kanwu.decoding.features import add_prefix, extract_nearby_head_features
from kanwu.decoding.masked_scoring import encode_contexts, reencode_candidates, score_masked
from kanwu.decoding.networks import Networks
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.types import Features
from kanwu.results import Source


class EditFamily:
    ranker_file = "edit_ranker.onnx"
    verifier_file = "edit_verifier.onnx"

    def __init__(self, networks: Networks, resources: DecodingResources, config: DecodingConfig) -> None:
        self._networks, self._resources = networks, resources
        self.config = config.edits

    def generate(self, batch: PackedBatch, source: Source) -> Edits | None:
        return generate_edits(batch, self._resources, source) if batch.has_edit_head else None

    def extract_features(self, batch: PackedBatch, candidates: Edits, source: Source) -> Features:
        return extract_features(batch, candidates, self._resources)

    def rescore(
        self, batch: PackedBatch, candidates: Edits, source: Source, passes: Collection[str]
    ) -> Features:
        features: Features = {}
        if "edited" in passes:
            features |= add_prefix("edited", self._run_edited_pass(batch, candidates))
        if "rescorer" in passes:
            features |= add_prefix("rescorer", self._run_rescorer(batch, candidates))
        if "masked" in passes:
            features |= add_prefix("masked", self._run_masked_pass(batch, candidates))
        return features

    def _run_edited_pass(self, batch: PackedBatch, edits: Edits) -> Features:
        """Apply each edit, and measure how wrong the primary network still finds the text there."""
        window_indices, indices = batch.locate(edits.starts)
        texts = []
        for row, index, length, replacement in zip(
            window_indices, indices, edits.ends - edits.starts, edits.replacements.tolist(), strict=True
        ):
            text = batch.windows[row].text
            texts.append(text[:index] + replacement + text[index + length :])
        table = self._resources.character_table
        return extract_nearby_head_features(
            *encode_contexts(self._networks.primary, table, texts, indices.tolist())
        )

    def _run_rescorer(self, batch: PackedBatch, edits: Edits) -> Features:
        rescorer, table = self._networks.load_rescorer(), self._resources.character_table
        contexts, edits = reencode_candidates(rescorer, table, batch, edits)
        return {"score": compute_head_logits(contexts, edits)} | extract_nearby_head_features(
            contexts, edits.starts
        )

    def _run_masked_pass(self, batch: PackedBatch, edits: Edits) -> Features:
        """Mask each span, or a character inserted in each gap, and score it with the largest network.

        `keep` is the log-probability of the written characters, and `score` that of the new ones.
        """
        scores, keep_scores, leads, best_scores = np.zeros((4, len(edits)), np.float32)
        # The other copy of a repeat predicts a masked one, so those scores say nothing.
        rows = np.flatnonzero(edits.repeat_lengths == 0).tolist()
        requests = []
        for row, window_index, index in zip(rows, *batch.locate(edits.starts[rows]), strict=True):
            text, length = batch.windows[window_index].text, edits.ends[row] - edits.starts[row]
            requests.append(
                (text if length else f"{text[:index]}_{text[index:]}", index, index + (length == 2))
            )
        if requests:
            networks, distinct = self._networks, list(dict.fromkeys(requests))
            network = networks.load_rescorer() if networks.has_rescorer else networks.primary
            results = dict(zip(distinct, score_masked(network, distinct), strict=True))
            for row, request in zip(rows, requests, strict=True):
                result, written = results[request], batch.text[edits.starts[row] : edits.ends[row]]
                keep_scores[row] = self._sum_scores(result, written)
                scores[row] = self._sum_scores(result, edits.replacements[row])
                best_scores[row] = result.max(1)[: request[2] - request[1] + 1].sum()
                leads[row] = (scores[row] - best_scores[row]) * bool(edits.replacements[row])
        return {
            "score": scores,
            "keep": keep_scores,
            "margin": scores - keep_scores,
            "lead": leads,
            "best": best_scores,
        }

    def _sum_scores(self, scores: np.ndarray, characters: str) -> float:
        columns = self._resources.output_columns[self._resources.character_table.encode(characters)]
        return float(scores[np.arange(len(columns)), columns].sum())
