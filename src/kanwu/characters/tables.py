"""File names of the tables in a model directory, and access to the default model's copies."""

from pathlib import Path

DEFAULT_DIRECTORY = Path(__file__).parents[1] / "data" / "model"

CHARACTERS = "characters.safetensors"
WORDS = "words.marisa"
WORD_ATTRIBUTES = "words.safetensors"
NGRAMS = "ngrams.safetensors"
PHRASES = "phrases.safetensors"
CONFUSION_COUNTS = "precedents.safetensors"
PRIOR = "prior.safetensors"


def read_default(file: str) -> bytes:
    return (DEFAULT_DIRECTORY / file).read_bytes()
