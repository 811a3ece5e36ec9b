"""Suggestions for listed misspellings, which the network and the n-gram counts have both seen too often."""

from kanwu.characters.respellings import find_respellings
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.types import Suggestion, Window

_IDIOM_LENGTH = 4


def add_respellings(
    suggestions: list[Suggestion], window: Window, confidence: float, resources: DecodingResources
) -> list[Suggestion]:
    """Return `suggestions` with every respelling in `window`, at `confidence` or higher."""
    for start, correct in find_respellings(window.text, resources.lexicon, only_certain=True):
        changed = [
            index for index, character in enumerate(correct) if character != window.text[start + index]
        ]
        first, last = start + changed[0], start + changed[-1] + 1
        end = start + len(correct)
        fits_context = len(correct) >= _IDIOM_LENGTH or resources.ngrams.supports_replacement(
            window.text[:start], window.text[start:end], correct, window.text[end:]
        )
        if fits_context and all(window.editable[first:last]):
            listed = Suggestion(first, last, correct[first - start : last - start], confidence)
            if not any(other[:3] == listed[:3] and other.confidence > confidence for other in suggestions):
                suggestions = [listed, *(other for other in suggestions if other[:3] != listed[:3])]
    return suggestions
