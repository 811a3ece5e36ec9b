"""The input of every rule, and the spans in which no rule reports."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Protocol

from kanwu.results import Correction, Diagnostic, Kind, Source
from kanwu.text.classical import find_classical_spans
from kanwu.text.language import find_foreign_spans, is_foreign_in_context
from kanwu.text.links import find_link_spans
from kanwu.text.normalise import HAN, normalise_text
from kanwu.text.script import detect_script, to_simplified
from kanwu.text.sentences import split_sentences

if TYPE_CHECKING:
    from kanwu.characters.character_table import CharacterTable
    from kanwu.characters.lexicon import Lexicon
    from kanwu.characters.ngrams import Ngrams

Finding = Correction | Diagnostic

CONTEXT_RADIUS = 200
"""The number of characters on each side that decide the language and script of a short sentence."""

_HAN_OR_RADICAL = re.compile(f"[{HAN}\u2e80-\u2fd5]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_OPENING_QUOTES, _CLOSING_QUOTES = "“‘「『\"'", "”’」』\"'"
_QUOTED_BEFORE = re.compile(f"[{_OPENING_QUOTES}][^{_OPENING_QUOTES}{_CLOSING_QUOTES}\n]{{0,8}}$")
_QUOTED_AFTER = re.compile(f"[^{_OPENING_QUOTES}{_CLOSING_QUOTES}\n]{{0,8}}[{_CLOSING_QUOTES}]")
_METALANGUAGE = re.compile(
    "[写寫][成作为為法]|[误誤][写寫作用为為]|[错錯][别別]?字|[错錯][写寫]|[异異][形体體]|[繁简簡][体體]|[词詞]形"
    "|一[词詞]|[二两兩]字|[这這][个個][词詞字]|[规規][范範]|[改应應][为為作成]|[标標][点點]|符[号號]"
)
_METALANGUAGE_RADIUS = 30


class Tables(Protocol):
    """The tables of a model that rules read."""

    @property
    def character_table(self) -> "CharacterTable": ...
    @property
    def lexicon(self) -> "Lexicon": ...
    @property
    def ngrams(self) -> "Ngrams": ...


class _DefaultTables:
    """Loads each table on first use: most texts need none."""

    @property
    def character_table(self) -> "CharacterTable":
        from kanwu.characters.character_table import load_default_character_table

        return load_default_character_table()

    @property
    def lexicon(self) -> "Lexicon":
        from kanwu.characters.lexicon import load_default_lexicon

        return load_default_lexicon()

    @property
    def ngrams(self) -> "Ngrams":
        from kanwu.characters.ngrams import load_default_ngrams

        return load_default_ngrams()


@dataclass(frozen=True, slots=True)
class _SentenceMask:
    """One byte per character of a sentence, non-zero where it is excluded."""

    not_mandarin: bytearray
    classical: bytearray


class RuleContext:
    """A text under check. Sentences are analysed on demand, so a text without findings costs nothing."""

    def __init__(self, text: str, source: Source = "typed", tables: Tables | None = None) -> None:
        # The lexicon and OpenCC cannot encode a lone surrogate.
        self.text = _SURROGATE.sub("\ufffd", text)
        self.source = source
        self.tables: Tables = tables or _DefaultTables()
        self.has_han = _HAN_OR_RADICAL.search(text) is not None
        self._masks: dict[int, _SentenceMask] = {}

    def make_correction(
        self, start: int, end: int, replacement: str, confidence: float, kind: Kind, reason: str = ""
    ) -> Correction:
        return Correction(start, end, self.text[start:end], replacement, confidence, kind, reason=reason)

    def get_before(self, offset: int, length: int) -> str:
        return self.text[max(0, offset - length) : offset]

    def get_after(self, offset: int, length: int) -> str:
        return self.text[offset : offset + length]

    def get_window(self, start: int, end: int, radius: int) -> str:
        return self.text[max(0, start - radius) : end + radius]

    def is_traditional(self, start: int, end: int) -> bool:
        """Return whether the span is in traditional script, judged by the nearest text that shows it."""
        scripts = (detect_script(self.get_window(start, end, radius)) for radius in (20, CONTEXT_RADIUS))
        return next(filter(None, scripts), None) == "traditional"

    def find_word_boundaries(self, text: str) -> set[int]:
        """Return the offsets between the words of `text`, including 0 and its length."""
        words, _ = self.tables.lexicon.segment(to_simplified(text))
        return set(accumulate(map(len, words), initial=0))

    def get_log_count(self, ngram: str) -> int:
        """Return the bit length of the corpus count of `ngram`, which has two to four characters."""
        from kanwu.characters.ngrams import to_code_points

        points = to_code_points(to_simplified(normalise_text(ngram)))
        return int(self.tables.ngrams.get_log_counts(points, len(ngram))[0])

    def supports_replacement(self, start: int, end: int, replacement: str) -> bool:
        """Return whether the corpus has `replacement` in this context, and the span no more often."""
        parts = self.get_before(start, 1), self.text[start:end], replacement, self.get_after(end, 1)
        return self.tables.ngrams.supports_replacement(*(to_simplified(normalise_text(p)) for p in parts))

    def is_excluded(self, finding: Finding) -> bool:
        """Return whether `finding` is in a link, a foreign or classical span, or a mentioned word."""
        index = bisect_right(self._sentence_spans, finding.start, key=lambda span: span[0]) - 1
        if index not in self._masks:
            self._masks[index] = self._compute_mask(*self._sentence_spans[index])
        mask, offset = self._masks[index], finding.start - self._sentence_spans[index][0]
        return (
            any(mask.not_mandarin[offset : offset + 1])
            or (finding.reason != "misquotation" and any(mask.classical[offset : offset + 1]))
            or self.is_mentioned(finding.start, finding.end)
        )

    def is_mentioned(self, start: int, end: int) -> bool:
        """Return whether the span is quoted alone, or in a short quotation near a remark on spelling."""
        before = _QUOTED_BEFORE.search(self.get_before(start, 9))
        after = _QUOTED_AFTER.match(self.text, end)
        if not before or not after:
            return False
        is_alone = len(before[0]) == len(after[0]) == 1
        return is_alone or self.has_metalanguage(start, end)

    def has_metalanguage(self, start: int, end: int) -> bool:
        return _METALANGUAGE.search(self.get_window(start, end, _METALANGUAGE_RADIUS)) is not None

    @cached_property
    def _sentence_spans(self) -> list[tuple[int, int]]:
        return list(split_sentences(self.text))

    def _compute_mask(self, start: int, end: int) -> _SentenceMask:
        sentence = self.text[start:end]
        spans = find_link_spans(sentence) + find_foreign_spans(sentence)
        if not _HAN_OR_RADICAL.search(sentence) or is_foreign_in_context(
            sentence, self.get_window(start, end, CONTEXT_RADIUS)
        ):
            spans = [(0, len(sentence))]
        classical_spans = find_classical_spans(to_simplified(normalise_text(sentence)))
        return _SentenceMask(_make_mask(spans, len(sentence)), _make_mask(classical_spans, len(sentence)))


def _make_mask(spans: list[tuple[int, int]], length: int) -> bytearray:
    mask = bytearray(length)
    for start, end in spans:
        mask[start:end] = b"\1" * (end - start)
    return mask
