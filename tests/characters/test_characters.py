import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kanwu.characters import tables
from kanwu.characters.character_table import load_default_character_table
from kanwu.characters.confusion import classify_confusion
from kanwu.characters.confusion_counts import ConfusionCounts, count_confusions
from kanwu.characters.lexicon import find_word_boundaries, load_default_lexicon
from kanwu.characters.ngrams import Ngrams, count_ngrams, to_code_points
from kanwu.characters.prior import Prior
from kanwu.characters.sounds import Sound, compare_syllables, get_pinyin


@pytest.mark.parametrize(
    ("first", "second", "sound"),
    [
        ("ti", "ti", Sound.SAME),
        ("zhan", "zan", Sound.FUZZY),
        ("lin", "ling", Sound.FUZZY),
        ("fu", "hu", Sound.FUZZY),
        ("ji", "jie", Sound.ONE_LETTER),
        ("ban", "pan", Sound.ONE_LETTER_OF_INITIAL),
        ("xiang", "xu", Sound.SAME_INITIAL),
        ("zhuang", "mo", Sound.UNRELATED),
    ],
)
def test_syllables(first, second, sound):
    assert compare_syllables(first, second) == compare_syllables(second, first) == sound


def test_pinyin_follows_the_word():
    assert get_pinyin("银行") == "yín háng"


@pytest.mark.parametrize(
    ("pair", "reason"),
    [("提题", "sound"), ("地的", "sound"), ("未末", "shape"), ("猫国", None), ("a题", None)],
)
def test_classify_confusion(pair, reason):
    assert classify_confusion(load_default_character_table(), *pair) == reason


def test_the_prior_prefers_what_sounds_or_looks_alike():
    table = load_default_character_table()
    prior = Prior(tables.read_default(tables.PRIOR), table)
    row = dict(zip(prior.candidates, prior.compute_row(table.encode("未")[0]), strict=True))
    same_sound, same_shape, unrelated = (row[character_id] for character_id in table.encode("位末猫"))
    assert min(same_sound, same_shape) > unrelated + 3


def test_words():
    assert find_word_boundaries("请先安装软件") >= {0, 2, 4, 6}
    assert 3 not in find_word_boundaries("请先安装软件")


@given(st.text("我们的问题a，\n𠮷", max_size=20))
def test_segmenting_loses_nothing(text):
    assert "".join(load_default_lexicon().segment(text)[0]) == text


def test_ngram_counts_are_rounded_to_bit_lengths():
    counts = Ngrams(count_ngrams(["甲乙丙"] * 5 + ["甲乙丁"] * 4, buckets=64, min_counts=(1, 5, 1)))
    assert counts.get_log_counts(to_code_points("甲乙丙丁"), 2).tolist() == [4, 3, 0]
    assert counts.get_log_counts(
        np.stack([to_code_points("甲乙丙"), to_code_points("甲乙丁")]), 3
    ).tolist() == [
        [3],
        [0],
    ]
    extended = Ngrams(counts.add_text(["丙丁"], weight=2))
    assert extended.get_log_counts(to_code_points("甲乙丙丁"), 2).tolist() == [4, 3, 2]


def test_consistent_counts_remove_false_positives():
    rng = np.random.default_rng(0)
    seen, unseen = rng.integers(0x4E00, 0x9FA5, (2, 20_000), np.uint32)
    counts = Ngrams(count_ngrams(["".join(map(chr, seen))], buckets=15_000, min_counts=(1, 1, 1)))
    frequencies = np.full(len(seen), 1e-3)
    assert counts.get_log_counts(unseen, 4).any()
    assert not counts.get_consistent_log_counts(unseen, frequencies)[-1].any()
    assert counts.get_consistent_log_counts(seen, frequencies)[-1].any()


def test_confusion_counts_cover_characters_and_bigrams():
    table = ConfusionCounts(count_confusions([("好象是", "好像是", 1.0), ("图象。", "图像。", 0.5)]))
    assert table.count_characters(to_code_points("象像"), to_code_points("像象")).tolist() == [1.5, 0]
    assert table.count_bigrams(to_code_points("图象"), to_code_points("图像")) == 0.5
    assert table.find_confusable_bigrams(to_code_points("大象的图象")).tolist() == [
        False,
        False,
        False,
        True,
        True,
    ]
    assert sorted(table.iterate_bigrams()) == [
        ("图象", "图像", 0.5),
        ("好象", "好像", 1),
        ("象是", "像是", 1),
    ]
