"""Turns a sentence's suggestions into corrections, by level, glossary and the rest of the document."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from kanwu.characters.confusion import classify_confusion
from kanwu.decoding.config import DecodingConfig
from kanwu.decoding.document_frequency import compute_logit_offset
from kanwu.decoding.high_risk_edits import is_high_risk_edit
from kanwu.decoding.repeats import compute_repeat_offset
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.types import ScoredSentence, Suggestion
from kanwu.glossary import Matches
from kanwu.results import Correction, Kind, Level
from kanwu.rules.context import RuleContext
from kanwu.text.classical import find_classical_spans
from kanwu.text.normalised_sentence import CONTEXT_RADIUS, NormalisedSentence

_MAX_LONE_WORD_COST = 13.0


@dataclass(frozen=True)
class CorrectionSelector:
    """Selects the model's corrections in one document."""

    text: str
    matches: Matches
    level: Level
    config: DecodingConfig
    resources: DecodingResources

    def select(self, sentence_start: int, windows: ScoredSentence) -> Iterator[tuple[Correction, bool]]:
        """Yield the sentence's corrections in order, each with whether `cautious` withholds it."""
        for window in windows:
            sentence, start = window.sentence, sentence_start + window.offset
            for suggestion in window.suggestions:
                thresholds = self.config.thresholds[suggestion.kind]
                suggestion = suggestion._replace(
                    confidence=self._adjust_confidence(start, sentence, suggestion)
                )
                if suggestion.confidence < thresholds["eager" if self.level == "eager" else "balanced"]:
                    continue
                if self._is_protected(start, sentence, suggestion):
                    continue
                is_withheld = self.level == "cautious" and (
                    suggestion.confidence < thresholds["cautious"]
                    or is_high_risk_edit(sentence.text, suggestion, self.resources)
                )
                for correction in self._make_corrections(start, sentence, suggestion):
                    yield correction, is_withheld

    def _adjust_confidence(self, start: int, sentence: NormalisedSentence, suggestion: Suggestion) -> float:
        if suggestion.kind == "glossary":
            return suggestion.confidence
        offset = compute_logit_offset(self.text, start, sentence, suggestion, self.resources.lexicon)
        offset += compute_repeat_offset(sentence.text, suggestion, self.resources)
        odds = suggestion.confidence * math.exp(offset)
        return odds / (odds + 1 - suggestion.confidence)

    def _is_protected(self, start: int, sentence: NormalisedSentence, suggestion: Suggestion) -> bool:
        first, last = suggestion[:2]
        # An insertion at the edge of a protected word would extend it.
        indices = range(first, last) or (first - 1, first)
        if any(self.matches.covers(start + sentence.offsets[index]) for index in indices):
            return True
        if suggestion.kind == "glossary":
            return False
        # These edits are judged by their neighbours, so no space or markup may come between them.
        if suggestion.kind != "spelling" and not sentence.is_contiguous(
            first - max(last - first, 1), last + 1
        ):
            return True
        if any(self._is_in_unreadable_word(sentence.text, index) for index in range(first, last)):
            return True
        # A quotation in a remark on spelling is misspelt on purpose.
        rule_context = RuleContext(sentence.text)
        if rule_context.has_metalanguage(first, last) and rule_context.is_mentioned(first, last):
            return True
        # A heading or a table cell of one common word has no context to show that another was meant.
        if (self.resources.lexicon.get_cost(sentence.text) or math.inf) < _MAX_LONE_WORD_COST:
            return True
        return any(low <= first < high for low, high in find_classical_spans(sentence.text))

    def _is_in_unreadable_word(self, text: str, index: int) -> bool:
        """The network reads a character outside its vocabulary as [UNK], and doubts even 嘟哝 for that."""
        resources = self.resources
        [column] = resources.output_columns[resources.character_table.encode(text[index])]
        return column == len(resources.candidate_ids) and resources.lexicon.is_in_word(text, index)

    def _make_corrections(
        self, start: int, sentence: NormalisedSentence, suggestion: Suggestion
    ) -> Iterator[Correction]:
        """Render `suggestion` in the writer's script. A word with a space inside becomes two corrections."""
        context = self.text[max(0, start - CONTEXT_RADIUS) : start + len(sentence.raw_text) + CONTEXT_RADIUS]
        first, last = suggestion[:2]
        best, *alternatives = (
            sentence.render(first, last, replacement, context)
            for replacement in (suggestion.replacement, *suggestion.alternatives)
        )
        if best is None:
            return
        confidence, kind = round(suggestion.confidence, 4), self._classify(sentence, suggestion)
        is_split = last - first > 1 and not sentence.is_contiguous(first, last)
        parts = [(index, 1) for index in range(first, last)] if is_split else [(first, last - first)]
        for index, length in parts:
            part = slice(index - first, index - first + 1) if is_split else slice(None)
            offset = start + sentence.offsets[index]
            others = dict.fromkeys(
                other[part] for other in alternatives if other and other[part] != best[part]
            )
            original = self.text[offset : offset + length]
            yield Correction(offset, offset + length, original, best[part], confidence, kind, tuple(others))

    def _classify(self, sentence: NormalisedSentence, suggestion: Suggestion) -> Kind:
        if suggestion.kind != "spelling":
            return suggestion.kind
        pairs = zip(sentence.text[suggestion.start :], suggestion.replacement, strict=False)
        kinds = [classify_confusion(self.resources.character_table, *pair) for pair in pairs]
        return "sound" if "sound" in kinds else "shape" if "shape" in kinds else "other"
