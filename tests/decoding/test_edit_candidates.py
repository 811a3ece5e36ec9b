"""Candidates from given outputs of the `edit` head."""

import numpy as np
import pytest

from kanwu.decoding.edits.features import extract_features
from kanwu.decoding.edits.generator import generate_edits
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.scorer import make_suggestions
from kanwu.decoding.types import Window
from kanwu.models.heads import EXTRA, MISSING_BEFORE, SWAPPED_WITH_NEXT
from kanwu.models.network import Encoded
from kanwu.text.normalise import is_han


class FakeNetwork:
    """Predicts `label` at `indices` of every text."""

    def __init__(self, label, indices, logit=3):
        self.label, self.indices, self.logit = label, indices, logit

    def encode(self, texts, masked=None, exit_thresholds=None):
        encoded = []
        for text in texts:
            edit_logits = np.tile(np.float32([10, 0, 0, 0]), (len(text), 1))
            edit_logits[self.indices, self.label] = 10 + self.logit
            encoded.append(Encoded(np.zeros((len(text), 1)), np.zeros(len(text)), edit_logits))
        return encoded


@pytest.mark.parametrize(
    ("text", "label", "indices", "source", "expected"),
    [
        ("我们需要需要时间", EXTRA, [4, 5], "typed", {"我们需要时间"}),
        ("我们需要需要时间", EXTRA, [2, 3], "typed", {"我们需要时间"}),
        ("我们需要需要时间", EXTRA, [4, 5], "speech", set()),
        ("当天的的日志", EXTRA, [3], "typed", {"当天的日志"}),
        ("新闻发布会发布会上", EXTRA, [5, 6, 7], "typed", {"新闻发布会上"}),
        ("赢得群众们掌声", EXTRA, [4], "typed", {"赢得群众掌声"}),
        ("共有100个", EXTRA, [4], "typed", set()),
        ("尽快决解问题", SWAPPED_WITH_NEXT, [2], "typed", {"尽快解决问题"}),
        ("尽快解决，问题", SWAPPED_WITH_NEXT, [3], "typed", set()),
        ("中华人民共国成立", MISSING_BEFORE, [5], "typed", {"中华人民共和国成立"}),
        ("真是不可思。", MISSING_BEFORE, [5], "typed", {"真是不可思议。"}),
        ("当天日志。", MISSING_BEFORE, [0], "typed", set()),
    ],
)
def test_likely_candidates(resources, text, label, indices, source, expected):
    network = FakeNetwork(label, indices)
    batch = PackedBatch([Window(text, list(map(is_han, text)))], network, resources.character_table)
    edits = generate_edits(batch, resources, source)
    suggestions = make_suggestions(batch, edits, edits.network_probabilities) if edits else []
    assert {edit.apply(text) for _, edit in suggestions if edit.confidence > 0.9} == expected


def test_ngram_gain_separates_a_typo_from_reduplication(resources):
    texts = ["我们需要需要时间", "大家考虑考虑再说"]
    network = FakeNetwork(EXTRA, [4, 5])
    batch = PackedBatch([Window(text, [True] * 8) for text in texts], network, resources.character_table)
    edits = generate_edits(batch, resources, "typed")
    typo, reduplication = extract_features(batch, edits.take(edits.repeat_lengths == 2), resources)[
        "gain_likelihood"
    ]
    assert typo > reduplication + 2


@pytest.mark.parametrize(
    ("text", "label", "index", "expected"),
    [
        ("中华人民共国成立", MISSING_BEFORE, 5, ["中华人民共和国成立"]),
        ("中华人民共和国成立", MISSING_BEFORE, 5, []),
        ("尽快决解问题", SWAPPED_WITH_NEXT, 2, ["尽快解决问题"]),
        ("尽快解决问题", SWAPPED_WITH_NEXT, 2, []),
    ],
)
def test_weak_prediction_needs_the_support_of_ngrams(resources, text, label, index, expected):
    network = FakeNetwork(label, [index], logit=-3)
    batch = PackedBatch([Window(text, [True] * len(text))], network, resources.character_table)
    edits = generate_edits(batch, resources, "typed")
    suggestions = make_suggestions(batch, edits, edits.network_probabilities) if edits else []
    kind = "missing" if label == MISSING_BEFORE else "swapped"
    assert [edit.apply(text) for _, edit in suggestions if edit.kind == kind] == expected
