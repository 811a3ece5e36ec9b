"""The behaviour of the shipped model. The sentences are model-written, and none was trained on."""

import json
import os
from pathlib import Path

import pytest

from kanwu.documents import open_text_document
from kanwu.evaluation.metrics import score
from kanwu.evaluation.readers import read_pairs

FIXTURES = Path(__file__).with_name("fixtures")


def test_findings_match_the_snapshot(corrector):
    text = (FIXTURES / "pages.txt").read_text("utf-8")
    findings = "".join(
        f"{found.kind}: {text[found.start - 3 : found.start]}[{found.original}>{found.replacement}]".replace(
            "\n", " "
        )
        + "\n"
        for found in corrector.correct(text).corrections
    )
    if os.environ.get("KANWU_UPDATE_SNAPSHOTS"):
        (FIXTURES / "findings.txt").write_text(findings, "utf-8")
    assert findings == (FIXTURES / "findings.txt").read_text("utf-8")


def test_accuracy_and_false_alarm_floor(corrector):
    sources, targets = map(list, zip(*read_pairs(FIXTURES / "typos.tsv"), strict=True))
    predictions = [result.text for result in corrector.correct_batch(sources)]
    scores = score(sources, targets, predictions)
    assert scores.strict.correction.f1 > 0.75
    assert all(scores.by_kind[kind].correction.recall >= 0.4 for kind in ("missing", "extra", "swapped"))
    assert sum(bool(result.corrections) for result in corrector.correct_batch(targets)) <= 1


def test_cautious_removes_a_doubled_character(corrector):
    text = "系统每天凌晨会把当天的的日志压缩后上传。"
    assert corrector.with_options(level="cautious").correct(text).text == text.replace("的的", "的")


def test_speech_keeps_repeated_words(corrector):
    text = "这份合同需要需要双方签字后才能生效。"
    assert corrector.with_options(source="speech").correct(text).text == text != corrector.correct(text).text


def test_checks_select_the_kinds_of_edit(corrector):
    text = "这个问提需要需要认真讨论。。"
    for checks, expected in [
        (["spelling"], ["sound"]),
        (["extra", "punctuation"], ["extra", "punctuation"]),
        ([], []),
    ]:
        assert [
            found.kind for found in corrector.with_options(checks=checks).correct(text).corrections
        ] == expected


@pytest.mark.parametrize("file", ["cases.jsonl", "cases-editing.jsonl"])
def test_shared_cases(corrector, shared_data, file):
    failures = []
    for case in map(json.loads, (shared_data / file).read_text("utf-8").splitlines()):
        suffix = case.get("suffix", ".md" if case["kind"] == "code" else ".txt")
        document = open_text_document(case["text"], f"case{suffix}")
        if document.corrected(corrector.correct(document.prose).corrections) != case["expected"]:
            failures.append(case["kind"])
    assert not failures


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("温度超过阀值后风扇启动。", "温度超过阈值后风扇启动。"),
        ("溫度超過閥值後風扇啟動。", "溫度超過閾值後風扇啟動。"),
        ("检查水阀值班记录。", "检查水阀值班记录。"),
    ],
)
def test_listed_misspelling_is_corrected_only_as_a_whole_word(corrector, text, expected):
    assert corrector.correct(text).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("两队实力旗鼓相等。", "两队实力旗鼓相当。"),
        ("他急得汗浃背。", "他急得汗流浃背。"),
        ("这项改革将会更有成效。", "这项改革将会更有成效。"),
    ],
)
def test_garbled_idiom_is_restored_but_a_similar_phrase_is_kept(corrector, text, expected):
    assert corrector.correct(text).text == expected


@pytest.mark.parametrize("text", ["他嘴里嘟哝着听不清的话。", "这种布料含有苎麻纤维。", "鲇鱼多在夜间觅食。"])
def test_rare_characters_are_kept(corrector, text):
    assert corrector.correct(text).text == text
