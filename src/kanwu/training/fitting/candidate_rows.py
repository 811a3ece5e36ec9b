"""Runs the served network on labelled sentences, and collects each candidate's features and label."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kanwu.decoding.candidates import CandidateFamily, Candidates
from kanwu.decoding.engine import Engine
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.scorer import make_suggestions
from kanwu.decoding.types import Features, Suggestion, Window
from kanwu.decoding.variants import is_variant_or_pronoun_edit
from kanwu.text.normalise import normalise_text
from kanwu.text.normalised_sentence import NormalisedSentence
from kanwu.text.sentences import split_sentences
from kanwu.training.data.preprocessing import prepare_text
from kanwu.training.fitting.ranker_data import LabelledSet
from kanwu.training.fitting.rankers import FOLD_COUNT
from kanwu.training.fitting.thresholds import is_partial_fix

_WINDOWS_PER_CHUNK = 48


class LabelledWindow(NamedTuple):
    pair_index: int
    offset: int
    sentence: NormalisedSentence


@dataclass
class Chunk:
    """One family's candidates in some sentences of one set."""

    labelled_set: LabelledSet
    family: CandidateFamily[Any]
    batch: PackedBatch
    candidates: Candidates
    rows: Features
    """The features, and the columns `_label`, `_weight`, `_fold` and `_pair_index`."""


def get_fold(target: str) -> int:
    return zlib.crc32(normalise_text(target).encode()) % FOLD_COUNT


def group_windows(engine: Engine, labelled_set: LabelledSet, fold: int) -> Iterator[list[LabelledWindow]]:
    """Yield the windows of the pairs in `fold`, in groups of similar length."""
    windows = [
        LabelledWindow(index, start + offset, window)
        for index, (source, target) in enumerate(labelled_set.pairs)
        if get_fold(target) == fold
        for start, end in split_sentences(source)
        for offset, window in engine.split_windows(source[start:end])
    ]
    windows.sort(key=lambda window: len(window.sentence.text))
    for first in range(0, len(windows), _WINDOWS_PER_CHUNK):
        yield windows[first : first + _WINDOWS_PER_CHUNK]


def collect_chunks(engine: Engine, labelled_set: LabelledSet, windows: list[LabelledWindow]) -> list[Chunk]:
    scorer = engine.scorer
    batch = scorer.encode(
        [Window(window.sentence.text, window.sentence.editable) for window in windows], labelled_set.source
    )
    families: list[tuple[CandidateFamily[Any], float]] = [
        (scorer.spelling, labelled_set.spelling_weight),
        (scorer.edits, labelled_set.edit_weight),
    ]
    chunks = []
    for family, weight in families:
        if not weight or (candidates := family.generate(batch, labelled_set.source)) is None:
            continue
        columns = []
        for index, suggestion in make_suggestions(batch, candidates, candidates.network_probabilities):
            window = windows[index]
            source, target = labelled_set.pairs[window.pair_index]
            is_correct = _is_correct(source, target, window, suggestion)
            is_allowed = not is_variant_or_pronoun_edit(window.sentence.text, suggestion)
            columns.append((is_correct, weight * is_allowed, get_fold(target), window.pair_index))
        names = ("_label", "_weight", "_fold", "_pair_index")
        rows = dict(zip(names, map(np.array, zip(*columns, strict=True)), strict=True))
        rows |= family.extract_features(batch, candidates, labelled_set.source)
        chunks.append(Chunk(labelled_set, family, batch, candidates, rows))
    batch.encoded = []  # The hidden states of all chunks would take gigabytes.
    return chunks


def _is_correct(source: str, target: str, window: LabelledWindow, suggestion: Suggestion) -> bool:
    """Apply `suggestion` at its raw offsets, which skip hidden characters, and compare with `target`."""
    offsets = [window.offset + offset for offset in window.sentence.offsets[suggestion.start :]]
    source, target = prepare_text(source), prepare_text(target)
    characters = list(source)
    if suggestion.start == suggestion.end:
        characters.insert(offsets[0], suggestion.replacement)
    for index in range(suggestion.end - suggestion.start):
        characters[offsets[index]] = suggestion.replacement[index : index + 1]
    return is_partial_fix(source, "".join(characters), target)
