"""The network that is served without PyTorch is the one that was trained."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from training.support import (
    PAPERS,
    SOURCES,
    assert_kanwu_served_equal,
    build_test_network,
    make_batch,
    make_chinesebert,
    make_discriminator,
    make_recipe,
)

from kanwu.models.checkpoint import Base
from kanwu.models.folder import compute_sha256
from kanwu.models.network import Network
from kanwu.training.export import export_model
from kanwu.training.run_directory import Progress

pytestmark = pytest.mark.usefixtures("isolated_network_cache")


def assert_served_equal(network, directory, tolerance=2e-4):
    served = Network(directory, "float32")
    logits = served.compute_logits(np.concatenate([each.hidden for each in served.encode(SOURCES)]))
    with torch.no_grad():
        trained = network.logits(make_batch(network)).numpy()
    np.testing.assert_allclose(logits[:, network.output_ids], trained, atol=tolerance)
    assert np.delete(logits, network.output_ids, axis=1).max() < trained.min(), "a word piece could win"


def add_hub_base(pretrained, base):
    return replace(pretrained, base=Base(str(base), compute_sha256(base / "model.safetensors")))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, []) for name in PAPERS),
        *((name, ["lora_rank=0", "model.mlm_head=false"]) for name in PAPERS),
        ("slik", ["model.knowledge=false"]),
        ("mispeller", ["model.copy_gate=false", "model.fonts=1"]),
        ("mispeller", ["model.encoder=bert"]),
        ("mispeller", ["model.pinyin=none"]),
        ("mispeller", ["model.fit_fusion=true", "model.frozen_generator=true", "train_embeddings=true"]),
        ("mispeller", ["model.pinyin=letters", "model.fonts=0"]),
    ],
)
def test_whole_weights(base, tmp_path, name, settings):
    recipe = make_recipe(name, base, *settings)
    network, pretrained = build_test_network(recipe)
    directory = export_model(network, pretrained, recipe, Progress(), tmp_path / "model")
    assert directory.base is None
    assert_served_equal(network, directory)


@pytest.mark.parametrize("name", PAPERS)
def test_lora_is_a_float16_delta(base, tmp_path, name):
    recipe = make_recipe(name, base)
    network, pretrained = build_test_network(recipe)
    directory = export_model(network, add_hub_base(pretrained, base), recipe, Progress(), tmp_path / "model")
    stored = directory.read_stored_weights()
    assert "encoder.0.qkv.weight.up" in stored
    assert "encoder.0.qkv.weight" not in stored
    assert {tensor.dtype.name for tensor in stored.values()} == {"float16"}
    assert_served_equal(network, directory, tolerance=0.03)


@pytest.mark.parametrize("name", ["bert", "slik"])
def test_a_second_run_adds_to_the_first_delta(base, tmp_path, name):
    recipe = make_recipe(name, base)
    network, pretrained = build_test_network(recipe)
    first = export_model(network, add_hub_base(pretrained, base), recipe, Progress(), tmp_path / "first")
    recipe = make_recipe(name, first.path)
    network, pretrained = build_test_network(recipe)
    second = export_model(network, pretrained, recipe, Progress(), tmp_path / "second")
    assert second.base == first.base
    assert second.read_stored_weights()["encoder.0.qkv.weight.down"].shape[0] == 2 * recipe.lora_rank
    assert_served_equal(network, second, tolerance=0.03)


@pytest.mark.parametrize("rank", [0, 4])
def test_from_released_checkpoints(tmp_path, rank):
    base = make_chinesebert().save(tmp_path / "chinesebert", pickled=True)
    detector = make_discriminator().save(tmp_path / "electra", pickled=True)
    recipe = make_recipe("mispeller", base, f"model.detector={detector}", f"lora_rank={rank}")
    network, pretrained = build_test_network(recipe)
    assert_served_equal(network, export_model(network, pretrained, recipe, Progress(), tmp_path / "model"))


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["lora_rank=0"],
        ["model.fusion=false"],
        ["model.edit_head=true", "model.exit_head=true", "model.fusion_rank=0"],
    ],
)
def test_kanwu_architecture(base, tmp_path, settings):
    recipe = make_recipe("kanwu", base, *settings)
    network, pretrained = build_test_network(recipe)
    served = Network(export_model(network, pretrained, recipe, Progress(), tmp_path / "model"), "float32")
    assert_kanwu_served_equal(network, served)


@pytest.mark.parametrize(("settings", "rounds"), [([], 3), (["model.rounds=1"], 1)])
def test_mispeller_records_its_rounds(base, tmp_path, settings, rounds):
    recipe = make_recipe("mispeller", base, *settings)
    directory = export_model(*build_test_network(recipe), recipe, Progress(), tmp_path / "model")
    assert directory.decoding == {"rounds": rounds, "window": 5}
    assert not any(name.startswith(("generator.", "fusion.")) for name in directory.read_stored_weights())
