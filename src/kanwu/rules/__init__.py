"""Deterministic checks, one module a family. Their findings join the model's at selection."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter

from kanwu.results import Check, Correction, Diagnostic, Source
from kanwu.rules.context import Finding, RuleContext, Tables

# The check, its module, and a pattern that any text with a finding matches. A module has
# `find_errors(context)`, and is imported on first use, because compiling its patterns takes 5 to 20 ms.
# Where corrections overlap, the earlier module takes precedence.
_MODULES: tuple[tuple[Check, str, str], ...] = (
    ("code-point", "code_point", ""),
    ("number", "dates", r"月|\d[/-]"),
    ("number", "quantities", r"[壹贰貳叁參叄肆伍陆陸柒捌玖拾]|\d[%％‰万萬亿億)）]"),
    ("punctuation", "punctuation", r"[，。、；：？！,]{2}|\d ?[号號]"),
    ("punctuation", "paired_marks", r"[“”‘’「」『』（）《》〈〉【】〔〕［］()]"),
    ("spelling", "verse", ""),
    ("spelling", "rare_forms", ""),
    ("variant", "variant", ""),
    ("width", "width", ""),
    ("script", "script", ""),
)
_get_span = attrgetter("start", "end")


@dataclass(frozen=True, slots=True)
class RuleFindings:
    """Both lists are sorted by offset. No two corrections overlap."""

    corrections: list[Correction]
    diagnostics: list[Diagnostic]


def run_rules(
    text: str, checks: Collection[Check], source: Source = "typed", tables: Tables | None = None
) -> RuleFindings:
    """Run the rules of `checks` on `text`. `tables` defaults to those of the default model.

    Levels and the glossary are not applied. `consistency` needs the network: see `rules.consistency`.
    """
    context = RuleContext(text, source, tables)
    findings: list[Finding] = []
    if context.has_han:
        for check, module, trigger in _MODULES:
            if check in checks and re.search(trigger, text):
                findings += import_module(f"{__name__}.{module}").find_errors(context)
    findings = [finding for finding in findings if not context.is_excluded(finding)]
    corrections = _drop_overlaps(finding for finding in findings if isinstance(finding, Correction))
    diagnostics = (finding for finding in findings if isinstance(finding, Diagnostic))
    return RuleFindings(sorted(corrections, key=_get_span), sorted(diagnostics, key=_get_span))


def _drop_overlaps(corrections: Iterable[Correction]) -> Iterable[Correction]:
    """Yield the corrections that overlap no earlier one. An insertion occupies the next character."""
    occupied: set[int] = set()
    for correction in corrections:
        offsets = range(correction.start, max(correction.end, correction.start + 1))
        if occupied.isdisjoint(offsets):
            occupied.update(offsets)
            yield correction
