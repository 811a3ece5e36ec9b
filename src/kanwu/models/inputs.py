"""Encodes and batches texts as the inputs of the encoder graphs."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from kanwu.models.folder import ModelFolder
from kanwu.models.syllables import Syllables

#: One sentence with its [CLS] and [SEP]: ids, positions, exit thresholds and, if they are read, syllables.
Row = dict[str, np.ndarray]


class InputEncoder:
    def __init__(self, model: ModelFolder) -> None:
        self._vocabulary = model.vocabulary
        self._syllables = None if model.syllables is None else Syllables(model.syllables)

    def encode(self, text: str, masked: Sequence[int] = (), exit_thresholds: np.ndarray | None = None) -> Row:
        vocabulary = self._vocabulary
        ids = np.empty(len(text) + 2, np.int64)
        ids[0], ids[1:-1], ids[-1] = vocabulary.cls_id, vocabulary.encode(text), vocabulary.sep_id
        if len(masked):
            ids[1:-1][list(masked)] = vocabulary.mask_id
        row: Row = {"ids": ids, "positions": np.arange(len(ids), dtype=np.int64)}
        # [CLS] never exits, so that the upper layers never get an empty input.
        row["exit_thresholds"] = np.full(len(ids), -np.inf, np.float32)
        if exit_thresholds is not None:
            row["exit_thresholds"][1:-1], row["exit_thresholds"][-1] = exit_thresholds, np.inf
        if self._syllables is not None:
            row["syllables"] = np.pad(self._syllables.encode(text, masked), 1)
        return row


def make_batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Yield row indices, longest first, in even batches of about `tokens` tokens, including padding."""
    total = sum(lengths)
    target_size = total / max(1, round(total / tokens))
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        batch.append(index)
        if len(batch) * lengths[batch[0]] >= target_size and total > tokens:
            yield batch
            batch = []
    if batch:
        yield batch


def pack_rows(rows: Sequence[Row]) -> tuple[dict[str, np.ndarray], list[int]]:
    """Return unpadded inputs for a CPU, and the token index at which each row starts."""
    lengths = [len(row["ids"]) for row in rows]
    shapes = np.array([(len(list(run)), length, -1) for length, run in groupby(lengths)], np.int64)
    sizes = shapes[:, :1] * shapes[:, 1:2]
    ends = sizes.cumsum(0)
    inputs = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    inputs |= {
        "runs": np.array(len(shapes), np.int64),
        "starts": ends - sizes,
        "ends": ends,
        "shapes": shapes,
    }
    return inputs, np.cumsum([0, *lengths[:-1]]).tolist()


def pad_rows(rows: Sequence[Row]) -> tuple[dict[str, np.ndarray], list[int]]:
    """Return padded inputs for a GPU, and the token index at which each row starts."""
    lengths = np.array([len(row["ids"]) for row in rows], np.int32)
    max_length = int(lengths.max())
    is_token = (np.arange(max_length) < lengths[:, None]).ravel()
    inputs = {name: np.zeros(len(is_token), array.dtype) for name, array in rows[0].items()}
    for name, array in inputs.items():
        array[is_token] = np.concatenate([row[name] for row in rows])
    inputs |= {"shape": np.array([len(rows), max_length, -1], np.int64), "lengths": lengths}
    return inputs, list(range(0, len(is_token), max_length))
