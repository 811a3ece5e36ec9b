"""Word forms that 第一批异形词整理表 (GF 1001-2001) replaces. It applies to simplified text only."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from kanwu.results import Correction
from kanwu.rules.context import RuleContext

_CONFIDENCE = 0.9
_AMBIGUOUS_CONFIDENCE = 0.4
_IDIOM_LENGTH = 4
_WORD_RADIUS = 6
_PAIR_RADIUS = 12


@cache
def load_variants() -> dict[str, tuple[str, float]]:
    """Return the recommended form and the confidence for each replaced form."""
    lines = files("kanwu.rules").joinpath("variant_words.txt").read_text("utf-8").splitlines()
    groups = (group.split("/") for line in lines if not line.startswith("#") for group in line.split())
    return {
        form.rstrip("?"): (recommended, _AMBIGUOUS_CONFIDENCE if form.endswith("?") else _CONFIDENCE)
        for recommended, *forms in groups
        for form in forms
    }


@cache
def _compile_pattern() -> re.Pattern[str]:
    return re.compile("|".join(sorted(load_variants(), key=len, reverse=True)))


def find_errors(context: RuleContext) -> Iterator[Correction]:
    for match in _compile_pattern().finditer(context.text):
        start, end = match.span()
        recommended, confidence = load_variants()[match[0]]
        # A text that sets the two forms side by side is discussing them.
        is_discussed = recommended in context.get_window(start, end, _PAIR_RADIUS) and (
            context.has_metalanguage(start, end)
        )
        if is_discussed or context.is_traditional(start, end) or _is_in_title(context, start, end):
            continue
        if end - start < _IDIOM_LENGTH:
            if not _is_whole_word(context, start, end):
                continue
            # The lexicon lacks many names and terms, such as 巴沙鱼 and 转向架式.
            if not context.supports_replacement(start, end, recommended):
                confidence = _AMBIGUOUS_CONFIDENCE
        yield context.make_correction(start, end, recommended, confidence, "variant")


def _is_in_title(context: RuleContext, start: int, end: int) -> bool:
    """Return whether the span is in 《》. A cited title keeps the spelling of its source."""
    before = context.get_before(start, 30)
    return before.rfind("《") > before.rfind("》") and "》" in context.get_after(end, 30)


def _is_whole_word(context: RuleContext, start: int, end: int) -> bool:
    before, after = context.get_before(start, _WORD_RADIUS), context.get_after(end, _WORD_RADIUS)
    boundaries = context.find_word_boundaries(before + context.text[start:end] + after)
    return {len(before), len(before) + end - start} <= boundaries
