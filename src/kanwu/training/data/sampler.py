"""An endless, seeded sequence of batches for one stage of a recipe."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from kanwu.evaluation.readers import Pair
from kanwu.training.data.examples import Origin
from kanwu.training.data.loading import Data
from kanwu.training.recipe import Recipe, Stage

_POOL_SIZE = 2048
"""This many sentences are sorted by length at once, so that a batch has almost no padding."""

Item = TypeVar("Item")


class Sample(NamedTuple):
    source: str | None
    """None for correct text. Its errors are generated later, by the process that trains on it."""
    target: str
    origin: Origin = Origin.TRUSTED


def iterate_batches(data: Data, recipe: Recipe, stage_index: int) -> Iterator[list[Sample]]:
    """Sampling is cheap, so a resumed run skips the batches that it has already trained on."""
    stage = recipe.stages[stage_index]
    rng = random.Random(f"{recipe.seed} {stage_index}")
    names = [name for name in data.pairs if matches_any(name, [stage.pairs])] or list(data.pairs)
    pairs = _sample_pairs({name: data.pairs[name] for name in names}, stage, rng)
    texts = _sample_text(data.text, recipe, stage, rng)

    def sample(count: int) -> list[Sample]:
        return [
            next(texts if data.text and (not names or rng.random() < stage.text_share) else pairs)
            for _ in range(count)
        ]

    while recipe.batch_sentences:
        yield sample(recipe.batch_sentences)
    # A pool larger than the data would sort copies of a sentence into one batch.
    sentence_count = sum(len(data.pairs[name]) for name in names) + sum(map(len, data.text.values()))
    pool_size = min(max(_POOL_SIZE, recipe.batch_tokens), sentence_count)
    while True:
        batches = group_by_length(sample(pool_size), recipe.batch_tokens, lambda item: len(item.target))
        rng.shuffle(batches)
        yield from batches


def group_by_length(
    items: Iterable[Item], batch_tokens: int, get_length: Callable[[Item], int]
) -> list[list[Item]]:
    """Return batches of similar length, each as near to `batch_tokens` as whole sentences allow."""
    groups: list[list[Item]] = []
    for item in sorted(items, key=get_length):
        if not groups or (len(groups[-1]) + 0.5) * (get_length(item) + 2) > batch_tokens:
            groups.append([])
        groups[-1].append(item)
    return groups


def matches_any(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path.lower(), pattern.lower()) for pattern in patterns)


def _sample_pairs(files: dict[str, list[Pair]], stage: Stage, rng: random.Random) -> Iterator[Sample]:
    groups: dict[float, list[Pair]] = defaultdict(list)
    for name, pairs in files.items():
        weight = next((w for pattern, w in stage.pair_weights.items() if matches_any(name, [pattern])), 1.0)
        groups[weight] += pairs
    weights = [weight * len(pairs) for weight, pairs in groups.items()]
    for _, (source, target) in _mix(list(groups.values()), weights, rng):
        draw = rng.random()
        is_regenerated = draw >= 1 - stage.generated_share
        yield Sample(target if draw < stage.clean_share else None if is_regenerated else source, target)


def _sample_text(
    files: dict[str, list[str]], recipe: Recipe, stage: Stage, rng: random.Random
) -> Iterator[Sample]:
    domains = {name: PurePosixPath(name).name.partition(".")[0] for name in files}
    domain_sizes: Counter[str] = Counter()
    for name, sentences in files.items():
        domain_sizes[domains[name]] += len(sentences)
    weights, origins = [], []
    for name, domain in domains.items():
        is_web = matches_any(name, recipe.web_text)
        weight = recipe.domain_weights.get(domain, 1.0) * len(files[name]) / domain_sizes[domain]
        weights.append(weight * (stage.web_weight if is_web else 1))
        is_distilled = recipe.distillation and matches_any(name, recipe.distillation.text)
        origins.append(Origin.TEACHER_LABELLED if is_distilled else Origin.WEB if is_web else Origin.TRUSTED)
    for index, text in _mix(list(files.values()), weights, rng):
        yield Sample(None, text, origins[index])


def _mix(
    groups: Sequence[Sequence[Item]], weights: Sequence[float], rng: random.Random
) -> Iterator[tuple[int, Item]]:
    """Yield (group index, item), choosing groups by weight and each group's items in shuffled epochs."""
    orders = [_iterate_epochs(len(group), rng) for group in groups]
    indices, cumulative = range(len(groups)), list(accumulate(weights))
    while True:
        index = rng.choices(indices, cum_weights=cumulative)[0] if len(groups) > 1 else 0
        yield index, groups[index][next(orders[index])]


def _iterate_epochs(count: int, rng: random.Random) -> Iterator[int]:
    while True:
        yield from rng.sample(range(count), count)
