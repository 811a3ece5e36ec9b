"""Further network passes over the 30 characters around a candidate, with or without a mask."""

from collections.abc import Sequence

import numpy as np

from kanwu.characters.character_table import CharacterTable
from kanwu.decoding.candidates import CandidatesT
from kanwu.decoding.packed_batch import PackedBatch, log_softmax
from kanwu.decoding.types import Window
from kanwu.models.network import Network

_CONTEXT_LENGTH = 30
"""With [CLS] and [SEP], 32 tokens."""
_ACTIVE_RADIUS = 2
"""Characters farther than this from a mask skip the upper layers."""
_MAX_SHARED_DISTANCE = 7
_SPANS_PER_CHUNK = 64


def score_masked(network: Network, spans: Sequence[tuple[str, int, int]]) -> np.ndarray:
    """Mask the positions `first` and `last` of each (text, first, last). Return [spans, 2, C + 1] scores."""
    contexts, positions, exit_thresholds = [], [], []
    for text, first, last in spans:
        start = _find_context_start(text, first)
        contexts.append(text[start : start + _CONTEXT_LENGTH])
        positions.append([first - start, last - start])
        distances = np.abs(np.arange(len(contexts[-1]))[:, None] - positions[-1]).min(1)
        exit_thresholds.append(np.where(distances <= _ACTIVE_RADIUS, -np.inf, np.inf))
    encoded = network.encode(contexts, positions, exit_thresholds)
    hidden = np.concatenate([row.hidden[masked] for row, masked in zip(encoded, positions, strict=True)])
    return log_softmax(network.compute_logits(hidden)).reshape(len(spans), 2, -1)


def score_masked_columns(
    network: Network, requests: Sequence[tuple[str, int, np.ndarray]]
) -> list[np.ndarray]:
    """For each (text, index, output columns), return those columns' log-probabilities with `index` masked."""
    results = []
    for first in range(0, len(requests), _SPANS_PER_CHUNK):
        chunk = requests[first : first + _SPANS_PER_CHUNK]
        scores = score_masked(network, [(text, index, index) for text, index, _ in chunk])
        results += [row[0, columns] for row, (_, _, columns) in zip(scores, chunk, strict=True)]
    return results


def encode_contexts(
    network: Network, character_table: CharacterTable, texts: Sequence[str], indices: Sequence[int]
) -> tuple[PackedBatch, np.ndarray]:
    """Encode the context of each index in its text. Return the batch, and each index's position in it."""
    starts = [_find_context_start(text, index) for text, index in zip(texts, indices, strict=True)]
    contexts = [text[start : start + _CONTEXT_LENGTH] for text, start in zip(texts, starts, strict=True)]
    rows = {context: row for row, context in enumerate(dict.fromkeys(contexts))}
    batch = PackedBatch(
        [Window(context, [True] * len(context)) for context in rows], network, character_table
    )
    return batch, batch.starts[[rows[context] for context in contexts]] + np.subtract(indices, starts)


def reencode_candidates(
    network: Network, character_table: CharacterTable, batch: PackedBatch, candidates: CandidatesT
) -> tuple[PackedBatch, CandidatesT]:
    """Encode the context of `candidates` with `network`. Return that batch, and the same edits in it."""
    window_indices, indices = batch.locate(candidates.starts)
    # Nearby candidates share one context, centred on the first of them.
    centres = indices.copy()
    previous = None
    for row in np.argsort(candidates.starts, kind="stable").tolist():
        if previous is not None and window_indices[row] == window_indices[previous]:
            distance = candidates.ends[row] - candidates.starts[row] + indices[row] - centres[previous]
            if distance <= _MAX_SHARED_DISTANCE:
                centres[row] = centres[previous]
        previous = row
    texts = [batch.windows[index].text for index in window_indices]
    contexts, positions = encode_contexts(network, character_table, texts, centres.tolist())
    return contexts, candidates.shift(positions + indices - centres - candidates.starts)


def _find_context_start(text: str, index: int) -> int:
    return max(0, min(index - _CONTEXT_LENGTH // 2, len(text) - _CONTEXT_LENGTH))
