"""The papers' architectures, started from a network of the `kanwu` architecture."""

import pytest
import torch
from training.support import PAPERS, TOKENS, build_test_network, make_batch, make_recipe

from kanwu.errors import InputError
from kanwu.training.export import export_model
from kanwu.training.layers.encoder import Encoder, LayerShape
from kanwu.training.recipe import load_recipe
from kanwu.training.run_directory import Progress


@pytest.fixture(scope="module")
def pruned(base, tmp_path_factory):
    recipe = make_recipe("kanwu", base, "lora_rank=0", "pruning={heads=2, feed_forward_width=16}")
    network, pretrained = build_test_network(recipe)
    sum(network(make_batch(network)).values()).backward()
    network.finish_backward(step=1, spent_fraction=1)
    return export_model(network, pretrained, recipe, Progress(), tmp_path_factory.mktemp("pruned")).path


def build_warm_network(name, base, *overrides):
    return build_test_network(make_recipe(f"{name}-warm", base, *overrides), perturbed=False)[0]


@pytest.mark.parametrize("name", PAPERS)
def test_each_architecture_starts_from_a_pruned_network_and_can_output_punctuation(pruned, name):
    network = build_warm_network(name, pruned)
    assert network.encoder[0].qkv.weight.shape == (48, 32)
    assert max(loss.item() for loss in network(make_batch(network)).values()) < 20


def test_the_three_recipes_share_their_start_data_and_budget():
    first, *others = (
        load_recipe(f"{name}-warm").model_dump(
            exclude={"architecture": True, "model": True, "optimiser": {"new_learning_rate"}}
        )
        for name in PAPERS
    )
    assert others == [first, first]


def test_fitted_fusion_has_nonzero_features_and_preserves_the_embeddings(pruned):
    network = build_warm_network("mispeller", pruned)
    assert network.fusion.pinyin.vectors.any()
    assert network.fusion.glyph_map.weight.any()
    batch = make_batch(network)
    characters = network.embeddings.look_up(batch.source_ids)
    is_changed = (network._fuse_embeddings(characters, batch) - characters).abs().amax(-1) > 1e-4
    changed = {TOKENS[index] for index in batch.source_ids[is_changed].tolist()}
    assert "行" in changed, "银行 has another reading"
    assert not changed & set("我们问题很难。")


def test_detector_states_are_as_large_as_the_correctors(pruned):
    network = build_warm_network("mispeller", pruned, "model.copy_gate=false")
    h, h_d = network.compute_states(make_batch(network))
    assert h_d.norm().item() == pytest.approx((h - h_d).norm().item(), rel=0.1)


def test_detection_loss_reaches_the_shared_embeddings(pruned):
    network = build_warm_network("mispeller", pruned)
    network(make_batch(network))["detection"].backward()
    assert network.embeddings.character.grad.any()


def test_frozen_generator_keeps_real_errors(pruned):
    network = build_warm_network(
        "mispeller", pruned, "model.generated_sentences=1", "model.generated_characters=1"
    )
    batch = make_batch(network)
    generated, loss = network.generate_errors(batch)
    assert torch.equal(generated.source_ids[batch.is_error], batch.source_ids[batch.is_error])
    assert generated.is_error.sum() > batch.is_error.sum()
    assert not loss.requires_grad


def test_dropout_applies_to_attention_probabilities():
    [layer], shapes = Encoder(1, LayerShape(8, 2, 8, 16), dropout=0.1), []
    layer.dropout.register_forward_hook(lambda module, inputs, output: shapes.append(output.shape))
    layer(torch.zeros(3, 5, 8), None)
    assert (3, 2, 5, 5) in shapes


@pytest.mark.parametrize("name", PAPERS)
def test_full_recipes_have_no_masked_lm_head(name):
    assert not load_recipe(f"{name}-full").parse_model_settings().mlm_head


def test_the_start_learns_the_teachers_prior_and_exports_a_plain_bert(pruned, tmp_path):
    recipe = make_recipe("warm-start", pruned, f"distillation.teacher={pruned}")
    network, pretrained = build_test_network(recipe, perturbed=False)
    batch = make_batch(network)
    optimiser = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], 0.02)
    losses = []
    for _ in range(30):
        losses.append(loss := network(batch)["distillation"])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    # The two networks start with equal weights, so the prior is the only difference.
    assert losses[-1] < losses[0] / 4 and losses[0] > 1
    assert network.head.output.weight.requires_grad

    model = export_model(network, pretrained, recipe, Progress(), tmp_path / "start")
    assert not any(name.startswith(("teacher.", "doubt.")) for name in model.tensors())
    assert "prior.safetensors" not in model.files


def test_the_start_needs_a_teacher_with_a_prior(base):
    with pytest.raises(InputError, match="must have the kanwu architecture"):
        build_test_network(make_recipe("warm-start", base, f"distillation.teacher={base}"))
