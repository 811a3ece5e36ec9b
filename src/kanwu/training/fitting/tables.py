"""Builds the tables that depend on the training data: n-grams, confusion counts and the prior."""

from collections.abc import Mapping
from importlib.resources import files

from kanwu.characters import tables
from kanwu.characters.character_table import CharacterTable
from kanwu.characters.confusion_counts import count_confusions
from kanwu.characters.lexicon import Lexicon
from kanwu.characters.ngrams import SLOTS_PER_BUCKET, Ngrams, count_ngrams
from kanwu.characters.phrases import select_phrases
from kanwu.evaluation.readers import Pair
from kanwu.text.normalise import normalise_text
from kanwu.training.fitting.prior import fit_prior
from kanwu.training.fitting.splits import Split, get_pair_set_config

WeightedError = tuple[str, str, float]
"""A text as written, the text as intended, and a weight."""

_MAX_NGRAM_BUCKETS = 1_100_000
_CERTAIN_MISSPELLING_WEIGHT = 3.0


def build_tables(
    network: Split, ranker: Split, character_table: CharacterTable, lexicon: Lexicon
) -> dict[str, bytes]:
    """Return the tables by file name. `ranker` contributes only to the prior's regression weights."""
    ngrams = build_ngrams(network.text)
    return {
        tables.NGRAMS: ngrams,
        tables.PHRASES: select_phrases(lexicon, Ngrams(ngrams)),
        tables.CONFUSION_COUNTS: count_confusions(list_observed_errors(network.pairs) + list_misspellings()),
        tables.PRIOR: fit_prior(network, ranker, character_table),
    }


def build_ngrams(text: Mapping[str, list[str]]) -> bytes:
    lines = sorted({line for lines in text.values() for line in lines})
    length = sum(map(len, lines))
    # The table has a fixed maximum size, so a larger corpus keeps only its more frequent n-grams.
    min_counts = (1, 2, 4) if length < 60_000_000 else (1, 2, 10) if length < 130_000_000 else (2, 5, 10)
    return count_ngrams(
        map(normalise_text, lines), min(_MAX_NGRAM_BUCKETS, 4 * length // SLOTS_PER_BUCKET + 1), min_counts
    )


def list_observed_errors(pairs: Mapping[str, list[Pair]]) -> list[WeightedError]:
    return [
        (normalise_text(source), normalise_text(target), weight)
        for path, file_pairs in pairs.items()
        if (weight := get_pair_set_config(path).confusion_weight)
        for source, target in file_pairs
        if source != target and len(source) == len(target)
    ]


def list_misspellings() -> list[WeightedError]:
    """Return the well-known errors in misspellings.txt."""
    lines = files(__package__).joinpath("misspellings.txt").read_text("utf-8").splitlines()
    errors = []
    for entry in " ".join(line for line in lines if not line.startswith("#")).split():
        intended, written = entry.replace("=", "/").split("/")
        if "=" in entry:
            errors += [(written, intended, 1.0), (intended, written, 1.0)]
        else:
            errors.append((written, intended, _CERTAIN_MISSPELLING_WEIGHT))
    return errors
