"""The first ranker's features for substitutions: scores, sound, shape, n-grams and confusion counts."""

import numpy as np

from kanwu.characters.confusion_counts import ConfusionCounts
from kanwu.characters.ngrams import ORDERS
from kanwu.decoding.features import extract_context_features
from kanwu.decoding.packed_batch import PackedBatch
from kanwu.decoding.resources import DecodingResources
from kanwu.decoding.spelling.candidates import Substitutions, get_contexts
from kanwu.decoding.types import Features
from kanwu.results import Source


def extract_features(
    batch: PackedBatch, candidates: Substitutions, resources: DecodingResources, source: Source
) -> Features:
    features = _extract_score_features(batch, candidates) | extract_context_features(
        batch, candidates, resources
    )
    for extract in (
        _extract_similarity_features,
        _extract_ngram_features,
        _extract_sentence_features,
        extract_confusion_features,
    ):
        features |= extract(batch, candidates, resources)
    return features | {name: np.full(len(candidates), source == name) for name in ("ocr", "speech")}


def count_confusable_bigrams(
    counts: ConfusionCounts, written: np.ndarray, intended: np.ndarray
) -> np.ndarray:
    """Return the larger confusion count of the two bigrams in each row of code points, [N, 3]."""
    bigrams = [np.stack([points[:, :2], points[:, 1:]], 1) for points in (written, intended)]
    return counts.count_bigrams(*bigrams).max(1)


def extract_confusion_features(
    batch: PackedBatch, candidates: Substitutions, resources: DecodingResources
) -> Features:
    """How often, on a log scale, this error and its reverse have been observed."""
    table, counts, positions = resources.character_table, resources.confusion_counts, candidates.positions
    written, intended = get_contexts(batch, table, positions, candidates.intended_ids, 1)[..., :3]
    count = counts.count_characters(batch.code_points[positions], table.points[candidates.intended_ids]).min(
        1
    )
    return {
        "precedents": np.log1p(4 * count),
        "precedent_rate": np.log(count + 0.1) - table.log_frequency[batch.character_ids[candidates.starts]],
        "precedents_in_context": np.log1p(4 * count_confusable_bigrams(counts, written, intended)),
        "opposite_precedents_in_context": np.log1p(4 * count_confusable_bigrams(counts, intended, written)),
    }


def _extract_score_features(batch: PackedBatch, candidates: Substitutions) -> Features:
    first, last = candidates.positions.T
    window_indices, _ = batch.locate(first)
    score, keep = (
        candidates.sum_characters(candidates.scores),
        candidates.sum_characters(candidates.keep_scores),
    )
    logits = batch.error_logits
    own_logits = logits[candidates.positions]
    return {
        "is_word": candidates.is_word,
        "score": score,
        "weaker_score": candidates.scores.min(1),
        "keep": keep,
        "margin": score - keep,
        "network_margin": score - keep - candidates.sum_characters(candidates.priors),
        "prior": candidates.priors.mean(1),
        "rank": candidates.ranks.max(1),
        "lead": (candidates.scores - candidates.runner_up_scores).min(1),
        "doubt": own_logits.min(1),
        "doubt_before": logits[first - 1],
        "doubt_after": logits[last + 1],
        "doubt_beside": np.maximum(logits[first - 1], logits[last + 1]) - own_logits.max(1),
        "doubt_near": logits[np.stack([first - 3, first - 2, last + 2, last + 3])].max(0),
        "doubt_of_sentence": np.maximum.reduceat(logits, batch.starts)[window_indices] - own_logits.max(1),
    }


def _extract_sentence_features(
    batch: PackedBatch, candidates: Substitutions, resources: DecodingResources
) -> Features:
    """Evidence beyond the adjacent characters: a phrase, recurrence, and the window's other errors."""
    starts = candidates.starts
    window_indices, _ = batch.locate(starts)
    texts = [batch.windows[index].text for index in window_indices.tolist()]
    intended = resources.character_table.points[candidates.intended_ids[:, 0]]
    completions = resources.phrases.find_completions(batch.code_points)[starts]
    # Counts are exact, so they do not depend on the window's offset in the batch.
    doubted_counts, error_counts = (
        np.add.reduceat(batch.error_logits > limit, batch.starts)[window_indices] for limit in (-4, 0)
    )
    return {
        "gain_phrase": (completions == intended) & ~candidates.is_word,
        "sentence_length": batch.lengths[window_indices],
        "doubted_fraction": doubted_counts / batch.lengths[window_indices],
        "other_errors": error_counts - (batch.error_logits[starts] > 0),
        "written_repeats": np.array(list(map(str.count, texts, map(chr, batch.code_points[starts])))),
        "intended_repeats": np.array(list(map(str.count, texts, map(chr, intended)))),
    }


def _extract_similarity_features(
    batch: PackedBatch, candidates: Substitutions, resources: DecodingResources
) -> Features:
    table = resources.character_table
    pair = written, intended = batch.character_ids[candidates.positions], candidates.intended_ids
    particles = {
        f"{side}_is_{particle}": ids[:, 0] == particle_id
        for side, ids in (("written", written), ("intended", intended))
        for particle, particle_id in zip(("de", "di", "dei"), table.encode("的地得"), strict=True)
    }
    return particles | {
        "sound": table.compare_main_readings(*pair).max(1),
        "nearest_sound": table.compare_nearest_readings(*pair).max(1),
        "same_tone": table.has_same_tone(*pair).min(1),
        "glyph": table.compute_glyph_similarity(*pair).min(1),
        "cangjie": table.compute_cangjie_similarity(*pair).min(1),
        "same_phonetic": table.has_same_phonetic(*pair).min(1),
        "written_frequency": table.log_frequency[written].min(1),
        "intended_frequency": table.log_frequency[intended].min(1),
        "outside_vocabulary": (resources.output_columns[written] == len(resources.candidate_ids)).any(1),
    }


def _extract_ngram_features(
    batch: PackedBatch, candidates: Substitutions, resources: DecodingResources
) -> Features:
    """The corpus counts of the n-grams that overlap the candidate, as written and as substituted."""
    table, ngrams, radius = resources.character_table, resources.ngrams, ORDERS[-1] - 1
    contexts = get_contexts(batch, table, candidates.positions, candidates.intended_ids, radius)
    log_counts = [ngrams.get_log_counts(contexts, order) for order in ORDERS]
    written, intended = ngrams.compute_log_probabilities(table.get_frequencies(contexts), log_counts).sum(-1)
    features = {"gain_likelihood": intended - written}
    for order, context_counts in zip(ORDERS, log_counts, strict=True):
        counts = context_counts[..., radius + 1 - order : radius + 2]
        # A single character is in one n-gram fewer than a word is, so its last n-gram is counted twice.
        counts[..., -1] = np.where(candidates.is_word, counts[..., -1], counts[..., -2])
        statistics = {"most": counts.max(-1), "least": counts.min(-1), "mean": counts.mean(-1)}
        for name, (written, intended) in statistics.items():
            features[f"written_{order}gram_{name}"] = written
            features[f"gain_{order}gram_{name}"] = intended - written
    return features
