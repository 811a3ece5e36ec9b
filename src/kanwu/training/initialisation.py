"""Builds a recipe's network and optimiser from its base."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from kanwu.characters.character_table import load_default_character_table
from kanwu.errors import InputError
from kanwu.models.vocabulary import Vocabulary
from kanwu.text.normalise import is_han
from kanwu.training.architectures import import_architecture
from kanwu.training.architectures.base import Architecture, Tuning
from kanwu.training.architectures.kanwu import Kanwu
from kanwu.training.distillation import DistilledKanwu
from kanwu.training.layers.pruning import Pruner
from kanwu.training.pretrained import PretrainedModel, load_pretrained
from kanwu.training.prior_distillation import DistilledBert
from kanwu.training.recipe import Pruning, Recipe

_NEW_CHARACTER_BIAS = -3


def build_network(
    recipe: Recipe, dtype: torch.dtype = torch.float32, tables_directory: Path | None = None
) -> tuple[Architecture, PretrainedModel]:
    """Return the untrained network and its base. `recipe` must have no `recipe:` reference left."""
    base = load_pretrained(recipe.base)
    if recipe.max_length > (limit := base.position_count - 2):
        raise InputError(
            f"max_length is {recipe.max_length}, but {base.name} takes at most {limit}",
            zh=f"max_length 为 {recipe.max_length}，但 {base.name} 最多支持 {limit}",
        )
    if recipe.vocabulary != "base":
        base = _replace_vocabulary(base, recipe.max_length + 2, is_extended=recipe.vocabulary == "characters")
    if tables_directory:
        base = replace(base, tables={path.name: path.read_bytes() for path in tables_directory.glob("[!.]*")})
    torch.manual_seed(recipe.seed)
    arguments = (
        recipe.parse_model_settings(),
        base,
        Tuning(recipe.lora_rank, dtype, recipe.dropout, recipe.train_embeddings, recipe.train_head),
    )
    network: Architecture
    if recipe.distillation and recipe.architecture == "bert":
        network = DistilledBert(*arguments, load_pretrained(recipe.distillation.teacher))
    elif recipe.distillation:
        network = DistilledKanwu(
            *arguments, load_pretrained(recipe.distillation.teacher), recipe.distillation
        )
    else:
        network = import_architecture(recipe.architecture)(*arguments)
    for prefix in recipe.frozen:
        parameters = [value for name, value in network.named_parameters() if name.startswith(prefix)]
        if not parameters:
            raise InputError(
                f"frozen: no parameter's name starts with {prefix!r}",
                zh=f"frozen：没有以 {prefix!r} 开头的参数",
            )
        for parameter in parameters:
            parameter.requires_grad_(False)
    if recipe.pruning and isinstance(network, Kanwu):
        network.pruner = _build_pruner(network, base, recipe.pruning)
    return network, base


def build_optimiser(recipe: Recipe, network: Architecture) -> torch.optim.Optimizer:
    settings = recipe.optimiser
    groups = defaultdict(list)
    for name, parameter in network.named_parameters():
        if parameter.requires_grad and not name.startswith("pruner."):
            rate = (network.is_new(name) and settings.new_learning_rate) or settings.learning_rate
            rate *= next(
                (factor for prefix, factor in settings.rate_factors.items() if name.startswith(prefix)), 1
            )
            groups[rate, settings.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    if not groups:
        raise InputError("frozen leaves no parameter to train", zh="frozen 冻结了所有参数")
    return torch.optim.AdamW(
        [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        betas=(0.9, settings.beta2),
        fused=True,
    )


def _build_pruner(network: Kanwu, base: PretrainedModel, pruning: Pruning) -> Pruner:
    shape = base.layer_shape
    if pruning.heads > shape.head_count or pruning.feed_forward_width > shape.feed_forward_width:
        raise InputError(
            f"pruning: {base.name} has only {shape.head_count} heads and {shape.feed_forward_width} units",
            zh=f"pruning：{base.name} 只有 {shape.head_count} 个注意力头和 {shape.feed_forward_width} 个单元",
        )
    return Pruner(network.encoder, shape, pruning.heads, pruning.feed_forward_width)


def _replace_vocabulary(base: PretrainedModel, position_count: int, *, is_extended: bool) -> PretrainedModel:
    """Return `base` without word pieces and, if `is_extended`, with the whole character table."""
    old, characters = base.vocabulary, load_default_character_table().characters
    if not is_extended:
        characters = "".join(compress(characters, old.encode(characters) != old.unk_id))
    symbols = [token for token in old.tokens if len(token) == 1 and not is_han(token)]
    special_ids = [old.pad_id, old.unk_id, old.cls_id, old.sep_id, old.mask_id]
    single_tokens = "".join(dict.fromkeys([*characters, *symbols, " "]))
    old_ids = np.append(old.encode(single_tokens), special_ids)
    is_known = old_ids[: len(characters)] != old.unk_id
    new_ids, known_ids = np.flatnonzero(~is_known), np.flatnonzero(is_known)
    tensors = {"embeddings.position": base.tensors["embeddings.position"][:position_count]}
    for name in {
        "embeddings.character",
        "head.output.weight",
        "head.output.bias",
        "fusion.glyphs",
    } & base.tensors.keys():
        tensors[name] = base.tensors[name][old_ids]
        # A new character starts as the mean of the rarest quarter of the known ones.
        tensors[name][new_ids] = tensors[name][known_ids[3 * len(known_ids) // 4 :]].mean(0)
    tensors["head.output.bias"][new_ids] += _NEW_CHARACTER_BIAS
    vocabulary = Vocabulary([*single_tokens, *(old.tokens[index] for index in special_ids)])
    # Without `directory`, the network uses the default model's tables, which cover the new vocabulary.
    return replace(base, tensors=base.tensors | tensors, vocabulary=vocabulary, base=None, directory=None)
