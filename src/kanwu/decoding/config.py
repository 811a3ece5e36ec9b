"""The `decoding` object of a model's manifest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from kanwu.errors import ModelError
from kanwu.models.folder import ModelFolder
from kanwu.models.manifest import MANIFEST
from kanwu.results import EditCheck

# The stored keys. The defaults serve a network that has no prior and no ranker.
_DEFAULTS: dict[str, Any] = {
    "rounds": 1,
    "window": 5,
    "keep": {"bonus": 0.0, "doubt": 0.0},
    "gate": {},
    "verify": (0.0, 0.0),
    "calibration": (1.0, 0.0),
    "levels": {"cautious": 0.95, "balanced": 0.5, "eager": 0.25},
    "features": {},
    "respelling_confidence": 0.0,
    "edit_verify": (0.0, 0.0),
    "edit_calibration": (1.0, 0.0),
    "edit_levels": dict.fromkeys(get_args(EditCheck), {"cautious": 0.98, "balanced": 0.8, "eager": 0.5}),  # noqa: RUF024
}


@dataclass(frozen=True)
class RankingConfig:
    """The settings of one family of candidates."""

    rescoring_range: tuple[float, float]
    """A span is rescored if its best probability from the first ranker is strictly inside this range."""
    calibration: tuple[float, float]
    """The slope and the offset that turn the last logit into a confidence."""


@dataclass(frozen=True)
class DecodingConfig:
    max_iterations: int
    iteration_window: int
    keep_bias: float
    keep_error_weight: float
    """The written character's logit gains `keep_bias - keep_error_weight * error_logit`."""
    min_error_logits: Mapping[str, float]
    """By source, the error logit below which a position gets no spelling candidates."""
    spelling: RankingConfig
    edits: RankingConfig
    thresholds: Mapping[str, Mapping[str, float]]
    """The minimum confidence, by suggestion kind and level."""
    feature_names: Mapping[str, list[str]]
    """By ranker file, its input columns."""
    respelling_confidence: float
    """The minimum confidence in correcting a listed misspelling. 0 leaves those to the rankers."""


def read_config(model: ModelFolder) -> DecodingConfig:
    try:
        return _parse_config(model.decoding)
    except (TypeError, KeyError, ValueError) as error:
        raise ModelError(f"{model.path / MANIFEST}: its decoding settings are damaged ({error})") from error


def _parse_config(decoding: Mapping[str, Any]) -> DecodingConfig:
    if unknown := decoding.keys() - _DEFAULTS.keys():
        raise ValueError(f"unknown key {min(unknown)}")
    stored = {**_DEFAULTS, **decoding}
    thresholds = {kind: stored["edit_levels"][kind] for kind in get_args(EditCheck)}
    thresholds |= dict.fromkeys(("spelling", "glossary"), stored["levels"])
    if not all(levels["eager"] <= levels["balanced"] <= levels["cautious"] for levels in thresholds.values()):
        raise ValueError("levels must satisfy eager <= balanced <= cautious")
    return DecodingConfig(
        max_iterations=stored["rounds"],
        iteration_window=stored["window"],
        keep_bias=stored["keep"]["bonus"],
        keep_error_weight=stored["keep"]["doubt"],
        min_error_logits=stored["gate"],
        spelling=RankingConfig(stored["verify"], stored["calibration"]),
        edits=RankingConfig(stored["edit_verify"], stored["edit_calibration"]),
        thresholds=thresholds,
        feature_names=stored["features"],
        respelling_confidence=stored["respelling_confidence"],
    )
