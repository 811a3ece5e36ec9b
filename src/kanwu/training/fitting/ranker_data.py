"""The labelled sentences for fitting the rankers, which neither the network nor the tables have seen."""

import random
import re
from dataclasses import dataclass
from pathlib import PurePath

from kanwu.characters import tables
from kanwu.decoding.resources import DecodingResources
from kanwu.evaluation.readers import Pair
from kanwu.models.folder import ModelFolder
from kanwu.results import Source
from kanwu.text.normalise import normalise_text
from kanwu.training.data.error_generator import SUBSTITUTION_KINDS, ErrorGenerator
from kanwu.training.fitting.phrase_errors import make_phrase_gap_pairs, make_phrase_pairs
from kanwu.training.fitting.splits import Split, get_pair_set_config

_MAX_CORRECT_PAIRS = 3500
"""Per set. Most of a recogniser's sentences are correct, and keeping them all would cost `speech` recall."""
_LINES_PER_DOMAIN = 900
_SHORT_CLAUSE = re.compile("[\u4e00-\u9fff]{5,16}")
_EDIT_KINDS = {"missing": 0.42, "extra": 0.36, "swapped": 0.12, "sound": 0.1}
_SHORT_EDIT_KINDS = {"missing": 0.6, "extra": 0.22, "swapped": 0.18}
_SHORT_EDIT_COUNT, _SHORT_LINE_LENGTHS = 5000, range(12, 36)
"""Short lines give the most errors for the encoder's time."""
_PHRASE_COUNT, _MAX_PHRASE_LINE_LENGTH = 400, 60


@dataclass(frozen=True)
class LabelledSet:
    name: str
    pairs: list[Pair]
    source: Source = "typed"
    spelling_weight: float = 1.0
    edit_weight: float = 1.0
    is_calibration_set: bool = False
    """Whether it is typed text of which about half has an error, the rate that confidences assume."""


def make_labelled_sets(split: Split, model: ModelFolder) -> tuple[list[LabelledSet], list[str]]:
    """Return the sets, and clean sentences that are in none of them."""
    sets, tables_directory = [], model.verify(tables.CHARACTERS).parent
    for path, pairs in split.pairs.items():
        config = get_pair_set_config(path)
        weight, is_native = config.ranker_weight, config.is_fluent and config.ranker_weight == 1
        sets.append(
            LabelledSet(
                path, _limit_correct_pairs(pairs), config.source, weight, weight * config.is_fluent, is_native
            )
        )

    lines = _sample_lines(split)
    rng = random.Random(0)
    clauses = [rng.choice(matches) for line in lines if (matches := _SHORT_CLAUSE.findall(line))]

    def generate_pairs(
        texts: list[str], kinds: dict[str, float], clean_fraction: float, rate: float = 0.022
    ) -> list[Pair]:
        generator = ErrorGenerator((), kinds, clean_fraction, rate, tables_directory=tables_directory)
        return generator.generate_pairs(texts, seed=len(sets))

    tenth = len(lines) // 10
    typed, edited, speech = lines[: 4 * tenth], lines[4 * tenth : 7 * tenth], lines[7 * tenth :][: tenth // 4]
    # Edited text from every domain shows the rankers what rare but correct wording looks like.
    sets += [
        LabelledSet("generated", generate_pairs(typed, SUBSTITUTION_KINDS, 0.8), spelling_weight=0.7),
        LabelledSet("generated_edits", generate_pairs(edited, _EDIT_KINDS, 0.4, 0.004), "typed", 0.2, 0.5),
        LabelledSet(
            "generated_short", generate_pairs(clauses[:tenth], SUBSTITUTION_KINDS, 0.8), "typed", 0.5
        ),
        LabelledSet(
            "generated_ocr",
            generate_pairs(
                clauses[-tenth:] + lines[7 * tenth :][tenth // 4 : tenth // 2],
                {"shape": 0.93, "random": 0.07},
                0.6,
            ),
            "ocr",
            0.5,
            0,
        ),
        LabelledSet("clean_speech", [Pair(line, line) for line in speech], "speech", 1.0, 0),
    ]
    clean = lines[7 * tenth + tenth // 2 :]
    all_lines = sorted({normalise_text(line) for lines in split.text.values() for line in lines} - set(clean))
    rng.shuffle(all_lines)
    short = [line for line in all_lines if len(line) in _SHORT_LINE_LENGTHS][:_SHORT_EDIT_COUNT]
    medium, resources = (
        [line for line in all_lines if len(line) <= _MAX_PHRASE_LINE_LENGTH],
        DecodingResources(model),
    )
    sets += [
        LabelledSet(
            "generated_short_edits", generate_pairs(short, _SHORT_EDIT_KINDS, 0, 0), "typed", 0, 0.25
        ),
        LabelledSet("phrases", make_phrase_pairs(medium, resources, _PHRASE_COUNT), "typed", 0.2, 0.3),
        LabelledSet(
            "phrase_gaps",
            make_phrase_gap_pairs(medium[len(medium) // 3 :], resources, _PHRASE_COUNT),
            "typed",
            0.1,
            0.2,
        ),
    ]
    return sets, clean


def _sample_lines(split: Split) -> list[str]:
    """Sample the domains evenly: the corpus is mostly news and law."""
    domains: dict[str, list[str]] = {}
    for path, lines in sorted(split.text.items()):
        domains.setdefault(PurePath(path).name.partition(".")[0], []).extend(lines)
    rng = random.Random(0)
    sample = [
        line for lines in domains.values() for line in rng.sample(lines, min(len(lines), _LINES_PER_DOMAIN))
    ]
    rng.shuffle(sample)
    return list(map(normalise_text, sample))


def _limit_correct_pairs(pairs: list[Pair]) -> list[Pair]:
    correct = [pair for pair in pairs if pair.source == pair.target]
    erroneous = [pair for pair in pairs if pair.source != pair.target]
    return erroneous + random.Random(0).sample(correct, min(len(correct), _MAX_CORRECT_PAIRS))
