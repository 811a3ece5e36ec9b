"""Transformations of correct text, applied before errors are generated in it."""

import random
import re

from kanwu.characters.lexicon import load_default_lexicon
from kanwu.characters.respellings import find_respellings
from kanwu.text.normalise import HAN

_CLAUSE = re.compile(f"[{HAN}]{{4,}}")
_NOT_HAN = re.compile(f"[^{HAN}]")
_WINDOW_LENGTH = 30


def crop_text(text: str, rng: random.Random) -> str:
    """Return `text` or, three times in ten, a fragment like a heading, a query or a transcript."""
    draw = rng.random()
    if draw < 0.1:
        return rng.choice(_CLAUSE.findall(text) or [text])
    if draw < 0.17:
        start = rng.randint(0, max(0, len(text) - _WINDOW_LENGTH))
        return text[start : start + _WINDOW_LENGTH]
    if draw < 0.2:
        return _NOT_HAN.sub("", text)[: rng.randrange(12, 60)] or text
    return text[:-1] if draw < 0.3 and _NOT_HAN.match(text, len(text) - 1) else text


def respell_text(text: str) -> str:
    """Correct the entrenched misspellings, such as 阀值, that a network would otherwise learn to keep."""
    characters = list(text)
    for start, correct in find_respellings(text, load_default_lexicon(), only_certain=False):
        characters[start : start + len(correct)] = correct
    return "".join(characters)
