"""Entrenched misspellings, such as 阀值: so common in web text that a network learns to keep them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kanwu.characters.lexicon import Lexicon


def find_respellings(text: str, lexicon: Lexicon, *, only_certain: bool) -> Iterator[tuple[int, str]]:
    """Yield the start and the correct form, of equal length, of each misspelling in simplified `text`."""
    respellings, end = _load_respellings(only_certain), 0
    for start in range(len(text) - 1):
        for misspelt, correct in respellings.get(text[start : start + 2], ()):
            is_match = start >= end and text.startswith(misspelt, start)
            if is_match and not any(
                _splits_word(text, index, lexicon) for index in (start, start + len(misspelt))
            ):
                end = start + len(misspelt)
                yield start, correct


def _splits_word(text: str, index: int, lexicon: Lexicon) -> bool:
    return 0 < index < len(text) and lexicon.get_cost(text[index - 1 : index + 1]) is not None


@cache
def _load_respellings(only_certain: bool) -> dict[str, list[tuple[str, str]]]:
    """Return (misspelt, correct) by the first two misspelt characters, longest first."""
    _, entries = Path(__file__).with_name("respellings.txt").read_text("utf-8").split("\n", 1)
    respellings = defaultdict(list)
    for entry in sorted(entries.split(), key=len, reverse=True):
        if not (only_certain and entry.endswith("?")):
            correct, misspelt = entry.rstrip("?").split("/")
            respellings[misspelt[:2]].append((misspelt, correct))
    return dict(respellings)
