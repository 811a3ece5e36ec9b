"""Chooses each level's confidence thresholds: the lowest that meet its false-alarm and precision limits."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
from rapidfuzz.distance import OSA

from kanwu.corrector import Corrector
from kanwu.evaluation.readers import Pair
from kanwu.models.folder import ModelFolder
from kanwu.results import EditCheck, apply_corrections

_GRID = np.arange(0.35, 1, 0.005).round(3)
_EAGER_THRESHOLD = 0.25


class Limits(NamedTuple):
    max_false_alarm_rate: float
    """The fraction of clean sentences that this check may change."""
    min_precision: float
    min_threshold: float


LimitTable = Mapping[str, Mapping[str, Limits]]

# With the rules' findings, these rates sum to under 1.5% at `balanced` and 0.4% at `cautious`.
DEFAULT_LIMITS: LimitTable = {
    "spelling": {"balanced": Limits(0.0115, 0.0, 0.45), "cautious": Limits(0.002, 0.95, 0.9)},
    "missing": {"balanced": Limits(0.001, 0.75, 0.5), "cautious": Limits(0.0002, 0.95, 0.9)},
    "extra": {"balanced": Limits(0.002, 0.8, 0.65), "cautious": Limits(0.0007, 0.95, 0.9)},
    "swapped": {"balanced": Limits(0.0002, 0.8, 0.5), "cautious": Limits(0.0001, 0.95, 0.9)},
}


class Finding(NamedTuple):
    check: str
    confidence: float
    sentence_index: int
    is_correct: bool
    is_high_risk: bool


def collect_findings(model: ModelFolder, pairs: Sequence[Pair]) -> list[Finding]:
    """Run `model` with the lowest thresholds. Its manifest is rewritten for the duration of the call."""
    levels = dict.fromkeys(("cautious", "balanced", "eager"), float(_GRID[0]))
    lowest = {"levels": levels, "edit_levels": dict.fromkeys(get_args(EditCheck), levels)}
    model.rewrite(model.path, decoding=model.decoding | lowest)
    try:
        # With equal thresholds, `cautious` withholds exactly the high-risk edits.
        corrector = Corrector(model=model.path, level="cautious", checks=["spelling", *get_args(EditCheck)])
    finally:
        model.rewrite(model.path)
    findings = []
    results = corrector.correct_batch([pair.source for pair in pairs])
    for index, (result, (source, target)) in enumerate(zip(results, pairs, strict=True)):
        for correction in result.corrections + result.withheld:
            is_correct = is_partial_fix(source, apply_corrections(source, [correction]), target)
            check = correction.kind if correction.kind in get_args(EditCheck) else "spelling"
            findings.append(
                Finding(check, correction.confidence, index, is_correct, correction in result.withheld)
            )
    return findings


def is_partial_fix(source: str, edited: str, target: str) -> bool:
    """Return whether `edited` is on a shortest edit path from `source` to `target`."""
    return OSA.distance(source, edited) + OSA.distance(edited, target) == OSA.distance(source, target)


def choose_thresholds(
    dev_findings: Sequence[Finding],
    clean_findings: Sequence[Finding],
    clean_count: int,
    limits: LimitTable = DEFAULT_LIMITS,
) -> dict[str, Any]:
    """Return a manifest's `levels` and `edit_levels`. `clean_count` is the number of clean sentences."""
    thresholds = {}
    for check, check_limits in limits.items():
        levels = {"eager": _EAGER_THRESHOLD}
        for level in ("balanced", "cautious"):
            dev, clean = (
                [
                    item
                    for item in findings
                    if item.check == check and not (level == "cautious" and item.is_high_risk)
                ]
                for findings in (dev_findings, clean_findings)
            )
            levels[level] = max(
                _find_threshold(dev, clean, clean_count, check_limits[level]), *levels.values()
            )
        thresholds[check] = levels
    return {"levels": thresholds.pop("spelling"), "edit_levels": thresholds}


def _find_threshold(dev: list[Finding], clean: list[Finding], clean_count: int, limits: Limits) -> float:
    for threshold in _GRID[limits.min_threshold <= _GRID].tolist():
        false_alarm_count = len({item.sentence_index for item in clean if item.confidence >= threshold})
        outcomes = [item.is_correct for item in dev if item.confidence >= threshold]
        if false_alarm_count <= limits.max_false_alarm_rate * clean_count and sum(
            outcomes
        ) >= limits.min_precision * len(outcomes):
            return threshold
    return 1.0
