"""Candidates that complete a four-character phrase."""

import numpy as np
import pytest

from kanwu.characters.lexicon import load_default_lexicon
from kanwu.characters.ngrams import Ngrams, count_ngrams, to_code_points
from kanwu.characters.phrases import Phrases, select_phrases
from kanwu.decoding.edits.generator import generate_edits
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.scorer import make_suggestions
from kanwu.decoding.types import Window
from kanwu.models.network import Encoded
from kanwu.text.normalise import is_han

CORPUS = ["卧薪尝胆"] * 3 + ["固定资产"] * 200 + ["固定资本"] * 100 + ["固定资金"] * 2 + ["乌鲁木齐"] * 50


@pytest.fixture(scope="module")
def phrases():
    ngrams = Ngrams(count_ngrams(CORPUS, buckets=4096, min_counts=(1, 1, 1)))
    return Phrases(select_phrases(load_default_lexicon(), ngrams), ngrams)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他卧薪吃胆多年", {3: "尝"}),
        ("躺薪尝胆", {0: "卧"}),
        ("卧薪尝胆", {}),
        ("卧柴吃胆", {}),
        ("固定资金", {3: "产"}),
        ("固定资本", {}),  # The corpus has it almost as often.
        ("乌鲁木其", {}),  # A name has too many valid neighbours.
        ("唇枪舌箭", {}),  # The corpus lacks the idiom.
        ("卧薪", {}),
    ],
)
def test_completions(phrases, text, expected):
    completions = phrases.find_completions(to_code_points(text))
    assert {index: chr(point) for index, point in enumerate(completions) if point} == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("，卧薪胆，", [(3, "尝")]), ("，卧薪尝，", [(4, "胆")]), ("，卧薪尝胆，", []), ("，固定资，", [])],
)
def test_gaps(phrases, text, expected):
    assert phrases.find_gaps(to_code_points(text)) == expected


def test_a_model_without_phrases_has_no_candidates(resources):
    empty, points = Phrases(None, resources.ngrams), to_code_points("，他卧薪吃胆，卧薪胆，")
    assert not empty.find_completions(points).any()
    assert not empty.find_gaps(points)


class SilentNetwork:
    def encode(self, texts, masked=None, exit_thresholds=None):
        return [
            Encoded(np.zeros((len(text), 1)), np.zeros(len(text)), np.tile([20.0, 0, 0, 0], (len(text), 1)))
            for text in texts
        ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("他急得汗浃背。", ["他急得汗流浃背。"]), ("他急得汗流浃", []), ("流浃背的他", [])],
)
def test_a_gap_in_a_phrase_needs_no_edit_head_but_stays_inside_the_window(resources, text, expected):
    batch = PackedBatch([Window(text, list(map(is_han, text)))], SilentNetwork(), resources.character_table)
    edits = generate_edits(batch, resources, "typed")
    suggestions = make_suggestions(batch, edits, edits.network_probabilities) if edits else []
    assert [edit.apply(text) for _, edit in suggestions] == expected
