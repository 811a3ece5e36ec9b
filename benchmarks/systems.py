"""Times one system in its own process: reads a request as JSON, and writes the measurements as JSON.

It also runs in pycorrector's environment, so kanwu is imported only where it is used.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

BASE = "google-bert/bert-base-chinese"
PEER_BATCH_SIZE = 32
"""The default of pycorrector's `correct_batch`."""
System = Callable[[list[str]], list[str]]


def load_pycorrector(threads: int) -> System:
    import torch
    from pycorrector import MacBertCorrector

    torch.set_num_threads(threads)
    corrector = MacBertCorrector(BASE)

    def correct_batch(texts: list[str]) -> list[str]:
        try:
            return [result["target"] for result in corrector.correct_batch(texts)]
        except IndexError:
            # Some sentences raise this after the network has run on their batch, so its time still counts.
            return texts

    def correct_texts(texts: list[str]) -> list[str]:
        starts = range(0, len(texts), PEER_BATCH_SIZE)
        return [text for start in starts for text in correct_batch(texts[start : start + PEER_BATCH_SIZE])]

    return correct_texts


def load_kanwu(threads: int, **options: Any) -> System:
    from kanwu import Corrector

    corrector = Corrector(threads=threads, **options).load()
    return lambda texts: [result.text for result in corrector.correct_batch(texts)]


load_spelling = partial(load_kanwu, checks=["spelling"])


def load_float32(threads: int) -> System:
    from unittest.mock import patch

    from kanwu.decoding.engine import Engine

    with patch("kanwu.corrector.Engine", partial(Engine, precision="float32")):
        return load_spelling(threads)


def load_unrescored(threads: int) -> System:
    from kanwu.models.folder import ModelFolder

    model = ModelFolder.open()
    with tempfile.TemporaryDirectory() as directory:
        model.rewrite(directory, decoding=model.decoding | {"verify": [0, 0]})
        return load_spelling(threads, model=directory)


def load_encoder(threads: int) -> System:
    """One pass of the default model's encoder, with no decoding."""
    from kanwu.models.folder import ModelFolder
    from kanwu.models.network import Network

    network = Network(ModelFolder.open(), threads=threads)

    def encode_texts(texts: list[str]) -> list[str]:
        inputs = [text[: network.max_length].lower() for text in texts]
        with ThreadPoolExecutor(threads) as pool:
            list(
                pool.map(network.encode, [inputs[start : start + 16] for start in range(0, len(inputs), 16)])
            )
        return texts

    return encode_texts


SYSTEMS: dict[str, Callable[[int], System]] = {
    "pycorrector": load_pycorrector,
    "kanwu": load_kanwu,
    "spelling": load_spelling,
    "float32": load_float32,
    "unrescored": load_unrescored,
    "encoder": load_encoder,
}


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_system(
    system: str, threads: int, warm_up: list[str], sets: dict[str, list[str]], single_texts: list[str]
) -> dict[str, Any]:
    correct_texts = SYSTEMS[system](threads)
    correct_texts(warm_up[:8])
    measurements: dict[str, Any] = {"speed": {}, "predictions": {}}
    for name, texts in sets.items():
        start = time.perf_counter()
        measurements["predictions"][name] = correct_texts(texts)
        measurements["speed"][name] = sum(map(len, texts)) / (time.perf_counter() - start)
    if single_texts:
        for text in warm_up:
            correct_texts([text])
        latencies = [measure_seconds(partial(correct_texts, [text])) for text in single_texts]
        measurements["latency"] = statistics.median(latencies)
    return measurements


if __name__ == "__main__":
    request = json.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[2]).write_text(json.dumps(time_system(**request)))
