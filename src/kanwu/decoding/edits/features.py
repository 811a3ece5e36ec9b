"""The first ranker's features for missing, extra and swapped characters."""

from typing import get_args

import numpy as np

from kanwu.characters.character_table import UNKNOWN
from kanwu.characters.ngrams import ORDERS
from kanwu.decoding.edits.generator import Edits, compute_head_probabilities
from kanwu.decoding.edits.ngram_scores import RADIUS, Comparison, compare_edits
from kanwu.decoding.features import extract_context_features
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.ranker import logit
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.types import Features
from kanwu.results import EditCheck


def extract_features(batch: PackedBatch, edits: Edits, resources: DecodingResources) -> Features:
    table = resources.character_table
    spans = list(zip(edits.starts.tolist(), edits.ends.tolist(), strict=True))
    originals = [batch.text[start:end] for start, end in spans]
    changed = [original or new for original, new in zip(originals, edits.replacements.tolist(), strict=True)]
    frequencies = table.log_frequency[table.encode("".join(text[0] for text in changed))]
    features = {f"is_{kind}": edits.kinds == kind for kind in get_args(EditCheck)}
    features |= {
        "score": compute_head_logits(batch, edits),
        "length": edits.ends - edits.starts,
        "is_repeat": edits.repeat_lengths > 0,
        "gain_phrase": edits.completes_phrase,
        "score_of_fill": edits.fill_scores,
        "lead": edits.fill_leads,
        "changed_frequency": frequencies,
        "changed_is_de": np.array([text == "的" for text in changed]),
        "changed_is_word": np.array([resources.lexicon.get_cost(text) is not None for text in changed]),
        "han_before": batch.character_ids[edits.starts - 1] != UNKNOWN,
        "han_after": batch.character_ids[edits.ends] != UNKNOWN,
    }
    features |= _extract_ngram_features(
        compare_edits(batch.text, spans, edits.replacements.tolist(), resources)
    )
    return features | extract_context_features(batch, edits, resources)


def compute_head_logits(batch: PackedBatch, edits: Edits) -> np.ndarray:
    return logit(
        compute_head_probabilities(batch, edits.starts, edits.ends, edits.kinds, edits.repeat_lengths)
    )


def _extract_ngram_features(comparison: Comparison) -> Features:
    """The corpus counts of the n-grams that overlap or cross the span, as written and as edited."""
    lengths, log_counts, gains = comparison
    features = {"gain_likelihood": gains}
    for order, counts in zip(ORDERS, log_counts, strict=True):
        ngram_starts = np.arange(counts.shape[-1])
        overlaps = (ngram_starts > RADIUS - order) & (ngram_starts < RADIUS + lengths)
        statistics = {
            "most": counts.max(-1, where=overlaps, initial=0),
            "least": counts.min(-1, where=overlaps, initial=15),
            "mean": counts.mean(-1, where=overlaps),
        }
        for name, (written, intended) in statistics.items():
            features[f"written_{order}gram_{name}"] = written
            features[f"gain_{order}gram_{name}"] = intended - written
    return features
