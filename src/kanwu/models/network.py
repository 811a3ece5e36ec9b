"""Runs a model directory's network: texts in, hidden states and logits out."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kanwu.errors import InputError
from kanwu.models.folder import ModelFolder, compute_digest
from kanwu.models.inputs import InputEncoder, make_batches, pack_rows, pad_rows
from kanwu.models.runtime.build_cache import get_or_build
from kanwu.models.runtime.session import open_session, require_cuda
from kanwu.models.runtime.shared_session import SharedSession

# Increment whenever the same weights would compile to a different graph.
GRAPH_VERSION = 4

# Large enough to amortise reading the weights, and small enough for activations to stay in the CPU cache.
_CPU_BATCH_TOKENS = 256
_GPU_BATCH_TOKENS = 16384


class Encoded(NamedTuple):
    """One text's encoder outputs. A head that the network lacks gives None."""

    hidden: np.ndarray  # [characters, width]
    error_logits: np.ndarray | None  # [characters], from the `doubt` head
    edit_logits: np.ndarray | None  # [characters, 4]


class Network:
    """Thread-safe. On a CPU, a text's result is bit-identical in any batch."""

    def __init__(
        self,
        model: ModelFolder,
        precision: str | None = None,
        device: str = "cpu",
        outputs: Sequence[int] | np.ndarray | None = None,
        threads: int = 1,
    ) -> None:
        """`outputs` are the token ids that `compute_logits` scores. `precision` defaults to int8 on a CPU.

        `threads` is the number of cores that one call may use when no other call is running.
        """
        self.precision = _resolve_precision(precision, device)
        self.outputs = np.arange(len(model.vocabulary)) if outputs is None else np.asarray(outputs, np.int64)
        self._input_encoder = InputEncoder(model)
        self._batch_tokens = _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS
        # Called whenever a session opens, because the cache may have been cleared in between.
        get_build = partial(_get_build, model, self.precision, self.outputs)
        build = get_build()
        #: The maximum number of characters in one text.
        self.max_length: int = json.loads((build / "sizes.json").read_bytes())["max_length"]
        self._head = open_session(build / "head.onnx", device=device)
        self._encoder = SharedSession(
            lambda count: open_session(get_build() / "encoder.onnx", threads=count, device=device),
            threads if device == "cpu" else 1,
        )

    def encode(
        self,
        texts: Sequence[str],
        masked: Sequence[Sequence[int]] | None = None,
        exit_thresholds: Sequence[np.ndarray] | None = None,
    ) -> list[Encoded]:
        """`masked` lists, for each text, the positions to replace with [MASK].

        `exit_thresholds` has a value for each character. Where the `exit` head predicts a lower error logit,
        the character skips the upper layers: it gets MIN_ERROR_LOGIT, and its hidden state is not usable.
        """
        if (length := max(map(len, texts), default=0)) > self.max_length:
            raise InputError(f"the network reads at most {self.max_length} characters at once, got {length}")
        rows = [
            self._input_encoder.encode(
                text,
                () if masked is None else masked[index],
                None if exit_thresholds is None else exit_thresholds[index],
            )
            for index, text in enumerate(texts)
        ]
        collate = pad_rows if self.precision == "float16" else pack_rows
        encoded = {}
        for batch in make_batches([len(text) + 2 for text in texts], self._batch_tokens):
            inputs, starts = collate([rows[index] for index in batch])
            hidden, *heads = (output.astype(np.float32, copy=False) for output in self._encoder.run(inputs))
            for index, start in zip(batch, starts, strict=True):
                span = slice(start + 1, start + 1 + len(texts[index]))
                encoded[index] = Encoded(
                    hidden[span], heads[0][span, 0] if heads else None, heads[1][span] if heads[1:] else None
                )
        return [encoded[index] for index in range(len(texts))]

    def compute_logits(self, hidden: np.ndarray) -> np.ndarray:
        """[positions, width] -> [positions, outputs]"""
        if not len(hidden):
            return np.empty((0, len(self.outputs)), np.float32)
        hidden = np.ascontiguousarray(hidden, np.float16 if self.precision == "float16" else np.float32)
        return self._head.run(None, {"hidden": hidden})[0].astype(np.float32, copy=False)


def _resolve_precision(precision: str | None, device: str) -> str:
    if device not in ("cpu", "cuda"):
        raise InputError(f'device must be "cpu" or "cuda", got {device!r}')
    if precision not in (None, "int8", "float32", "float16"):
        raise InputError(f'precision must be "int8", "float32" or "float16", got {precision!r}')
    if device == "cpu":
        return precision or "int8"
    if precision not in (None, "float16"):
        raise InputError(f'device "cuda" requires precision "float16", got {precision!r}')
    require_cuda()
    return "float16"


def _get_build(model: ModelFolder, precision: str, outputs: np.ndarray) -> Path:
    # Seven-bit weights cannot saturate, so they compile to the same graph on every processor.
    if precision == "int8" and model.settings.get("weight_bits", 8) == 8 and is_int8_saturating():
        precision = "uint8"

    def build(directory: Path) -> None:
        from kanwu.models.compiler.build import compile_network

        compile_network(model, precision, outputs, directory)

    key = compute_digest([GRAPH_VERSION, model.network_fingerprint, outputs.tolist()])
    entry = get_or_build(f"{precision}-{key}", build)
    _verify_weights_once(model, entry)
    return entry


def _verify_weights_once(model: ModelFolder, entry: Path) -> None:
    """A cached build must not hide a change to the weights file, but hashing it at every start is slow."""
    for file in model.weight_files:
        status = (path := model.path / file).stat()
        stamp = entry / f"verified-{compute_digest([str(path), status.st_mtime_ns, status.st_ctime_ns])}"
        if not stamp.exists():
            model.verify(file)
            with suppress(OSError):
                stamp.touch()


@cache
def is_int8_saturating() -> bool:
    """Return whether unsigned-by-signed products overflow 16 bits, as they do on x86 without VNNI."""

    def build(directory: Path) -> None:
        from kanwu.models.compiler.build import compile_probe

        compile_probe(directory)

    probe = open_session(get_or_build(f"probe-{GRAPH_VERSION}", build) / "probe.onnx")
    [product] = probe.run(None, {"x": np.full((8, 64), 255, np.uint8)})
    return bool((product != 64 * 255 * 127).any())
