"""Encoded windows, concatenated so that one array operation serves them all."""

from collections.abc import Sequence

import numpy as np

from kanwu.characters.character_table import UNKNOWN, CharacterTable
from kanwu.characters.ngrams import to_code_points
from kanwu.decoding.types import Window
from kanwu.models.heads import MIN_ERROR_LOGIT
from kanwu.models.network import Network

PADDING_LENGTH = 6
"""The newlines between windows. No feature reads farther, so no window can affect another."""


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(1, keepdims=True)
    # Far below this limit, exp returns denormal numbers, which are slow.
    return shifted - np.log(np.exp(np.maximum(shifted, -60)).sum(1, keepdims=True))


class PackedBatch:
    """The outputs of `network` at T positions."""

    def __init__(
        self,
        windows: Sequence[Window],
        network: Network,
        character_table: CharacterTable,
        exit_thresholds: Sequence[np.ndarray] | None = None,
    ) -> None:
        padding = "\n" * PADDING_LENGTH
        self.windows, self.network = windows, network
        self.encoded = network.encode([window.text for window in windows], None, exit_thresholds)
        self.text = padding + padding.join(window.text for window in windows) + padding
        self.code_points = to_code_points(self.text)  # [T]
        self.character_ids = character_table.encode(self.text)  # [T]
        self.lengths = np.array([len(window.text) for window in windows])
        self.starts = np.cumsum(self.lengths + PADDING_LENGTH) - self.lengths
        self.has_edit_head = self.encoded[0].edit_logits is not None
        self.editable = np.zeros(len(self.text), bool)
        self.error_logits = np.full(len(self.text), MIN_ERROR_LOGIT, np.float32)
        edit_logits = np.tile(np.array([0, *[MIN_ERROR_LOGIT] * 3], np.float32), (len(self.text), 1))
        for start, window, encoded in zip(self.starts.tolist(), windows, self.encoded, strict=True):
            span = slice(start, start + len(window.text))
            self.editable[span] = window.editable
            self.error_logits[span] = 0 if encoded.error_logits is None else encoded.error_logits
            if encoded.edit_logits is not None:
                edit_logits[span] = encoded.edit_logits
        self.editable &= self.character_ids != UNKNOWN
        self.error_logits[self.character_ids == UNKNOWN] = MIN_ERROR_LOGIT
        self.edit_probabilities = np.exp(log_softmax(edit_logits))  # [T, 4]

    def locate(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the window index of each position, and its index in that window."""
        window_indices = np.searchsorted(self.starts, positions, "right") - 1
        return window_indices, positions - self.starts[window_indices]

    def compute_logits(self, positions: np.ndarray) -> np.ndarray:
        """Return the network's [positions, C + 1] character logits."""
        located = zip(*self.locate(positions), strict=True)
        return self.network.compute_logits(
            np.array([self.encoded[row].hidden[index] for row, index in located])
        )
