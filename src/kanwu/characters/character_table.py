"""The character inventory, with phonetic and visual similarity measures.

Methods take arrays of character ids, which broadcast against each other.
"""

from functools import cache

import numpy as np
import safetensors.numpy

from kanwu.characters import tables
from kanwu.characters.ngrams import to_code_points
from kanwu.characters.sounds import Sound

UNKNOWN = -1
GLYPH_NORM = 255
"""Every glyph vector is scaled to this norm and stored as integers, so that products are exact."""


class CharacterTable:
    """N characters, with ids in order of decreasing frequency, each with up to three readings."""

    def __init__(self, data: bytes) -> None:
        arrays = safetensors.numpy.load(data)
        self.characters = arrays["characters"].tobytes().decode()
        self.syllables = arrays["syllables"].tobytes().decode().split()
        self.log_frequency = arrays["log_frequency"]  # [N]
        self.readings = arrays["readings"].astype(np.intp)  # [N, 3], most frequent first
        self.log_reading_fraction = arrays["log_share"]  # [N, 3]
        self.tones = arrays["tones"]  # [N, 3]
        self.syllable_distances = arrays["syllable_sound"]  # [syllables, syllables] of Sound
        self.glyphs = arrays["glyphs"]  # [N, 96]
        self.phonetic = arrays["phonetic"]  # [N], the series of its phonetic component, or 0
        self.cangjie = arrays["cangjie"]  # [N, 2, 5], the code forwards and backwards, padded with 0
        self.surname = arrays["surname"]  # [N], log fraction of person names that start with it
        self.given_name = arrays[
            "given_name"
        ]  # [N], log ratio of its frequency in given names to that in text
        self.points = to_code_points(self.characters)  # [N]
        # Lookups clip, so the last entry covers all higher code points.
        self._id_by_code_point = np.full(self.points.max() + 2, UNKNOWN, np.int16)
        self._id_by_code_point[self.points] = np.arange(len(self.points))

    def __len__(self) -> int:
        return len(self.characters)

    def encode(self, text: str) -> np.ndarray:
        return self.get_ids(to_code_points(text))

    def get_ids(self, points: np.ndarray) -> np.ndarray:
        return self._id_by_code_point.take(points, mode="clip").astype(np.intp)

    def get_frequencies(self, points: np.ndarray) -> np.ndarray:
        """Return each code point's relative frequency. Unlisted ones get that of punctuation."""
        ids = self.get_ids(points)
        return np.exp(np.where(ids == UNKNOWN, -5, self.log_frequency[ids]))

    def compare_main_readings(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the `Sound` distance between the most frequent readings."""
        return self.syllable_distances[self.readings[first, 0], self.readings[second, 0]]

    def compare_nearest_readings(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the minimum `Sound` distance over all pairs of readings."""
        pairs = self.syllable_distances[
            self.readings[first][..., :, None], self.readings[second][..., None, :]
        ]
        return pairs.min((-1, -2))

    def has_same_tone(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.tones[first, 0] == self.tones[second, 0]

    def compute_glyph_similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the cosine similarity of the two blurred glyphs."""
        products = np.einsum("...k,...k->...", self.glyphs[first], self.glyphs[second], dtype=np.int32)
        return products.astype(np.float32) / GLYPH_NORM**2

    def has_same_phonetic(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return (self.phonetic[first] == self.phonetic[second]) & (self.phonetic[first] > 0)

    def compute_cangjie_similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the Cangjie codes' common prefix and suffix, as a fraction of the longer code."""
        codes_a, codes_b = self.cangjie[first], self.cangjie[second]
        shared = np.logical_and.accumulate((codes_a == codes_b) & (codes_a > 0), -1).sum((-1, -2))
        longer = np.maximum((codes_a[..., 0, :] > 0).sum(-1), (codes_b[..., 0, :] > 0).sum(-1))
        return np.minimum(shared / np.maximum(longer, 2), 1).astype(np.float32)

    def sounds_alike(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.compare_nearest_readings(first, second) <= Sound.ONE_LETTER_OF_INITIAL

    def looks_alike(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        similarity = self.compute_glyph_similarity(first, second) + 0.3 * self.compute_cangjie_similarity(
            first, second
        )
        return (similarity > 0.65) | self.has_same_phonetic(first, second)


@cache
def load_default_character_table() -> CharacterTable:
    return CharacterTable(tables.read_default(tables.CHARACTERS))
