"""The edit head, the full vocabulary, pruning and distillation, on a tiny network."""

import numpy as np
import pytest
import torch
from training.support import (
    PAIRS,
    assert_kanwu_served_equal,
    build_test_network,
    interrupt_at_step,
    make_batch,
    make_recipe,
    read_curves,
    write_pairs,
)

from kanwu.errors import InputError
from kanwu.models.folder import ModelFolder
from kanwu.models.network import Network
from kanwu.training.data.batch import Batch
from kanwu.training.data.examples import Example, Origin
from kanwu.training.data.loading import Files
from kanwu.training.export import export_model
from kanwu.training.pipeline import train
from kanwu.training.recipe import Fitting, load_recipe
from kanwu.training.run_directory import Progress

pytestmark = pytest.mark.usefixtures("isolated_network_cache")

EDIT_PAIRS = [
    ("我们们去公园玩。", "我们去公园玩。"),
    ("他在图馆看书。", "他在图书馆看书。"),
    ("我去行银。", "我去银行。"),
]
PRUNING = ["lora_rank=0", "pruning.heads=1", "pruning.feed_forward_width=16"]


@pytest.fixture(scope="module")
def teacher(base, tmp_path_factory):
    recipe = make_recipe("kanwu", base, "lora_rank=0", "model.edit_head=true")
    return export_model(
        *build_test_network(recipe), recipe, Progress(), tmp_path_factory.mktemp("teacher")
    ).path


def test_edit_head_learns_from_pairs_of_unequal_length(base, tmp_path):
    settings = ["budget.steps=80", "optimiser.learning_rate=0.01", "optimiser.new_learning_rate=0.01"]
    recipe = make_recipe("kanwu", base, *settings, "model.edit_head=true", "model.masked_sentences=0")
    train(recipe, Files([write_pairs(tmp_path / "pairs.tsv", PAIRS + EDIT_PAIRS)]), tmp_path / "out")
    encoded = Network(ModelFolder.open(tmp_path / "out"), "float32").encode([pair[0] for pair in EDIT_PAIRS])
    labels = ["".join(map(str, text.edit_logits.argmax(1))) for text in encoded]
    assert labels == ["00100000", "0002000", "00300"]


def test_character_vocabulary_adds_rare_characters_and_keeps_the_outputs(base):
    before, after = (
        build_test_network(make_recipe("bert", base, f"vocabulary={name}"), perturbed=False)[0]
        for name in ("base", "characters")
    )
    assert after.vocabulary.unk_id not in after.vocabulary.encode("吲哚褴褛镊。")
    assert "##的" not in after.vocabulary.tokens
    expected, actual = (
        network.logits(make_batch(network))[:, network.output_rows[network.vocabulary.encode("问题。")]]
        for network in (before, after)
    )
    torch.testing.assert_close(actual, expected)


def test_pruning_removes_the_unused_heads_and_exports_the_masked_network(teacher, tmp_path):
    recipe = make_recipe("kanwu", teacher, *PRUNING)
    network, base = build_test_network(recipe, perturbed=False)
    for layer in network.encoder:
        layer.attention_output.weight.data[:, :16] = layer.attention_output.weight.data[:, 24:] = 0
    sum(network(make_batch(network)).values()).backward()
    network.finish_backward(step=1, spent_fraction=1)
    assert [gates.mask.tolist() for gates in network.pruner.heads] == [[0, 0, 1, 0]] * 2
    model = export_model(network, base, recipe, Progress(), tmp_path / "model")
    assert model.settings["heads"] == 1
    assert model.weights()["encoder.1.qkv.weight"].shape == (24, 32)
    assert model.weights()["encoder.1.contract.weight"].shape == (32, 16)
    assert_kanwu_served_equal(network, Network(model, "float32"))
    narrow, _ = build_test_network(make_recipe("kanwu", model.path))
    assert narrow.encoder[0].attention_output.weight.shape == (32, 8)


def test_distillation_has_no_gradient_until_the_student_differs(teacher):
    settings = ["distillation.hidden_weight=1", "model.joint_edit_head=true", "model.masked_sentences=1"]
    recipe = make_recipe("kanwu", teacher, f"distillation.teacher={teacher}", *settings)
    for perturbed in (False, True):
        network, _ = build_test_network(recipe, perturbed=perturbed)
        losses = network(make_batch(network))
        assert len(losses) == 5
        for name, loss in losses.items():
            [gradient] = torch.autograd.grad(loss, network.encoder[0].qkv.up, retain_graph=True)
            assert (gradient.norm() > 1e-5) == perturbed, name


def test_teacher_labels_only_the_selected_text(teacher):
    recipe = make_recipe("kanwu", teacher, f"distillation.teacher={teacher}", "distillation.text=['a']")
    network, _ = build_test_network(recipe)
    for origin in (Origin.TRUSTED, Origin.TEACHER_LABELLED):
        losses = network(Batch.from_examples([Example(*PAIRS[0], origin=origin)], network.vocabulary))
        assert {name.startswith("distilled_") for name in losses} == {origin == Origin.TEACHER_LABELLED}


def test_confident_errors_in_web_text_are_not_trained_as_correct(teacher):
    network, _ = build_test_network(make_recipe("kanwu", teacher, "model.masked_sentences=0"))
    network.doubt.contract.bias.data.fill_(20)
    trusted, web = (
        network(Batch.from_examples([Example(*PAIRS[4], origin=origin)], network.vocabulary))["doubt"]
        for origin in (Origin.TRUSTED, Origin.WEB)
    )
    assert web == 0 < trusted


def test_scored_share_always_includes_errors(teacher):
    network, _ = build_test_network(make_recipe("kanwu", teacher, "model.scored_share=0.25"))
    labels = network.make_labels(make_batch(network), with_masks=False)
    rows = network.select_rows(labels, torch.zeros(len(labels.is_error)))
    assert len(rows) == 12
    assert labels.is_error[rows].sum() == labels.is_error.sum() == 4


def test_incompatible_teacher_is_rejected(base):
    with pytest.raises(InputError, match="teacher must have the student's kanwu architecture"):
        build_test_network(make_recipe("kanwu", base, f"distillation.teacher={base}"))


def test_resumed_pruning_equals_an_uninterrupted_run(teacher, pairs, tmp_path, monkeypatch):
    settings = ["budget.steps=24", "checkpoint_seconds=0", "distillation.hidden_weight=1"]
    recipe = make_recipe("kanwu", teacher, *PRUNING, *settings, f"distillation.teacher={teacher}")
    train(recipe, Files([pairs]), tmp_path / "uninterrupted")
    with interrupt_at_step(15, monkeypatch):
        train(recipe, Files([pairs]), tmp_path / "resumed")
    train(recipe, Files([pairs]), tmp_path / "resumed")
    expected, actual = (tmp_path / name / "weights.safetensors" for name in ("uninterrupted", "resumed"))
    assert actual.read_bytes() == expected.read_bytes()


def test_one_run_trains_the_chain_of_built_in_recipes(base, pairs, tmp_path, monkeypatch):
    def load_tiny_recipe(name):
        overrides = {"kanwu": [f"base={base}"], "kanwu-pruned": PRUNING}.get(name, [])
        return load_recipe(name, ["precision=float32", "max_length=30", "batch_tokens=40", *overrides])

    monkeypatch.setattr("kanwu.training.pipeline.load_recipe", load_tiny_recipe)
    recipe = load_tiny_recipe("kanwu-small").model_copy(update={"fitting": Fitting()})
    train(recipe, Files([pairs]), tmp_path / "out", max_steps=3)
    results = tmp_path / "out" / "run" / "recipes"
    assert sorted(path.name for path in results.iterdir()) == ["kanwu", "kanwu-large", "kanwu-pruned"]
    small, large = (ModelFolder.open(path).weights() for path in (tmp_path / "out", results / "kanwu-large"))
    assert small["encoder.0.qkv.bias"].shape == (24,)
    assert {"edit.output.weight", "exit.contract.weight"} <= small.keys()
    for name in ("embeddings.character", "head.output.weight"):
        assert len(small[name]) > 8000
        np.testing.assert_array_equal(small[name], large[name])
    assert "distilled_edit" in read_curves(tmp_path / "out")[-1]["loss"]


def test_default_model_recipe_trains_only_the_edit_and_exit_heads(teacher, pairs, tmp_path):
    recipe = make_recipe("kanwu-edits", teacher, "fitting={tables=false, low_bit=false}")
    train(recipe, Files([pairs]), tmp_path / "out")
    weights = ModelFolder.open(tmp_path / "out").weights()
    _, pretrained = build_test_network(recipe, perturbed=False)
    changed = {
        name.partition(".")[0]
        for name, tensor in weights.items()
        if not np.array_equal(tensor, pretrained.tensors.get(name))
    }
    assert changed == {"edit", "exit"}


@pytest.mark.parametrize("is_joint", [False, True])
def test_edit_loss_reaches_the_encoder_only_if_joint(teacher, is_joint):
    recipe = make_recipe("kanwu", teacher, f"model.joint_edit_head={str(is_joint).lower()}")
    network, _ = build_test_network(recipe)
    network(make_batch(network))["edit"].backward()
    assert (network.encoder[0].qkv.up.grad is not None) == is_joint


def test_recipe_that_depends_on_itself_is_rejected(pairs, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(f"extends = 'kanwu'\nbase = 'recipe:{path}'", "utf-8")
    with pytest.raises(InputError, match="depends on itself"):
        train(load_recipe(path), Files([pairs]), tmp_path / "out")


def test_base_character_vocabulary_only_drops_the_word_pieces(base):
    before, after = (
        build_test_network(make_recipe("bert", base, f"vocabulary={name}"), perturbed=False)[0].vocabulary
        for name in ("base", "base_characters")
    )
    assert set(after.tokens) - {" "} == set(before.tokens) - {"##的", "ab"}
