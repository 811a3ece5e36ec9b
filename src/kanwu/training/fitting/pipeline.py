"""The steps that turn trained networks into a finished model."""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kanwu.characters import tables
from kanwu.characters.confusion_counts import count_confusions
from kanwu.decoding.candidates import CandidateFamily
from kanwu.decoding.engine import Engine
from kanwu.evaluation.readers import Pair
from kanwu.models.folder import ModelFolder, write_model_directory
from kanwu.models.low_bit import unpack_matrices
from kanwu.models.runtime.threads import get_cpu_count
from kanwu.models.tensors import Tensors
from kanwu.training.fitting.quantisation import SHARED_TABLES, quantise_network
from kanwu.training.fitting.ranker_data import make_labelled_sets
from kanwu.training.fitting.ranker_export import export_ranker
from kanwu.training.fitting.ranking import collect_all_chunks, fit_family
from kanwu.training.fitting.splits import Split
from kanwu.training.fitting.tables import list_misspellings, list_observed_errors
from kanwu.training.fitting.thresholds import choose_thresholds, collect_findings

_PRIMARY_BITS, _RESCORER_BITS = 5, 4
_CALIBRATION_CHARACTERS = 12_000
_MAX_SHARD_BYTES = 45_000_000
"""Git hosts warn of files over 50 MB."""


def package_networks(
    primary: ModelFolder, rescorer: ModelFolder | None, texts: Sequence[str], output_directory: Path
) -> ModelFolder:
    """Write `primary`, with its tables, and `rescorer` in low-bit storage. `texts` are normalised sentences.

    `rescorer` must have the same character embeddings and output layer, which are stored once.
    """
    sample: list[str] = []
    max_length = len(primary.tensors()["embeddings.position"]) - 2
    for text in random.Random(0).sample(texts, min(len(texts), _CALIBRATION_CHARACTERS)):
        if sum(map(len, sample)) > _CALIBRATION_CHARACTERS:
            break
        sample.append(text[:max_length])
    stored = quantise_network(primary, sample, _PRIMARY_BITS)
    unpacked = unpack_matrices(Tensors.from_arrays(stored))
    shared = {name: unpacked[name].astype("float32") for name in SHARED_TABLES}
    serving = {"weight_bits": 7}
    return write_model_directory(
        output_directory,
        name=primary.name,
        weights=stored,
        vocabulary=primary.vocabulary.tokens,
        settings=primary.settings | serving,
        rescorer=(quantise_network(rescorer, sample, _RESCORER_BITS, shared), rescorer.settings | serving)
        if rescorer
        else None,
        decoding=primary.decoding,
        files=primary.read_extra_files(),
        max_shard_bytes=_MAX_SHARD_BYTES,
    )


def fit_rankers(model: ModelFolder, network_split: Split, ranker_split: Split) -> ModelFolder:
    """Fit the rankers and their calibration to `model`, and rewrite it in place."""
    engine = Engine(model, threads=1, device="cpu")
    sets, _ = make_labelled_sets(ranker_split, model)
    known_errors = list_observed_errors(network_split.pairs) + list_misspellings()
    held_out_errors = list_observed_errors(ranker_split.pairs)
    files = {tables.CONFUSION_COUNTS: count_confusions(known_errors + held_out_errors)}
    decoding: dict[str, Any] = model.decoding | {"features": {}}
    has_rescorer = engine.networks.has_rescorer
    families: list[tuple[CandidateFamily[Any], str, list[str]]] = [
        (engine.scorer.spelling, "calibration", ["rescorer" if has_rescorer else "masked"]),
        (
            engine.scorer.edits,
            "edit_calibration",
            ["edited", "rescorer", "masked"] if has_rescorer else ["edited", "masked"],
        ),
    ]
    with ThreadPoolExecutor(get_cpu_count()) as pool:
        chunks = collect_all_chunks(engine, sets, known_errors, held_out_errors, pool)
        for family, calibration_key, passes in families:
            family_chunks = [chunk for chunk in chunks if chunk.family is family]
            if family_chunks or family is engine.scorer.spelling:  # A network may have no edit head.
                fitted = fit_family(family_chunks, passes, pool)
                decoding[calibration_key] = fitted.calibration
                for file, ranker in (
                    (family.ranker_file, fitted.ranker),
                    (family.verifier_file, fitted.verifier),
                ):
                    files[file] = export_ranker(ranker)
                    decoding["features"][file] = ranker.feature_names
    return model.rewrite(model.path, decoding=decoding, files=files)


def fit_thresholds(model: ModelFolder, ranker_split: Split, dev_pairs: Sequence[Pair]) -> ModelFolder:
    """Choose the thresholds on `dev_pairs` and on held-out clean text, and rewrite `model` in place."""
    _, clean = make_labelled_sets(ranker_split, model)
    clean_findings = collect_findings(model, [Pair(text, text) for text in clean])
    thresholds = choose_thresholds(collect_findings(model, dev_pairs), clean_findings, len(clean))
    return model.rewrite(model.path, decoding=model.decoding | thresholds)
