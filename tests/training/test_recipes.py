import pytest

from kanwu.errors import InputError
from kanwu.training import schedule
from kanwu.training.recipe import BUILT_IN, Budget, load_recipe
from kanwu.training.run_directory import Progress


def test_built_in_recipes_load():
    recipes = {name: load_recipe(name) for name in BUILT_IN}
    for name in ("bert", "mispeller", "slik"):
        assert recipes[name].architecture == recipes[f"{name}-full"].architecture == name


def test_full_mispeller_has_the_published_settings():
    recipe = load_recipe("mispeller-full")
    model = recipe.parse_model_settings()
    assert (recipe.optimiser.learning_rate, recipe.dropout, recipe.batch_sentences) == (2e-5, 0.1, 32)
    assert (recipe.budget, recipe.lora_rank) == (Budget(epochs=20), 0)
    assert (model.alpha, model.rounds, model.window, model.fonts, model.mlm_head) == (0.8, 3, 5, 3, False)


def test_a_file_extends_a_recipe_and_overrides_come_last(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'extends = "slik"\nseed = 3\n[budget]\nepochs = 2\n[model]\ndetector = false', "utf-8-sig"
    )
    recipe = load_recipe(path, ["seed=4", r"base=C:\models\bert"])
    assert (recipe.seed, recipe.base, recipe.budget) == (4, r"C:\models\bert", Budget(epochs=2))
    assert recipe.model == load_recipe("slik").model | {"detector": False}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "bert"\nlearning_rat = 1', "unknown key learning_rat"),
        ('extends = "slik"\n[model]\ncopy_gate = false', "unknown key model.copy_gate"),
        ('extends = "bert"\n[[stages]]\nshar = 1', "unknown key stages.0.shar"),
        ('extends = "mispeller"\nmodel.alpha = 2', "model.alpha: input should be less than or equal to 1"),
        ('extends = "bert"\narchitecture = "gpt"', "architecture must be one of bert, "),
        ('architecture = "bert"\n[budget]', "budget: set tokens, steps, epochs or minutes"),
        ('extends = "mine.toml"', "extends itself"),
        ("seed = ", "is not valid TOML"),
        ('extends = "bert"\nerror_kinds = {typo = 1}', "unknown error kind 'typo'"),
        (
            'extends = "bert"\nfitting.tables = true',
            "pruning and fitting require architecture",
        ),
        (
            'extends = "slik"\ndistillation.teacher = "a"',
            "distillation requires architecture",
        ),
        ('extends = "kanwu-pruned"\nlora_rank = 4', "pruning requires lora_rank = 0"),
    ],
)
def test_errors_name_the_file_and_the_key(tmp_path, text, message):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=f"mine.toml: {message}"):
        load_recipe(path)


def test_the_first_limit_reached_ends_the_run():
    progress = Progress(steps=10, tokens=500, seconds=90)
    assert schedule.compute_spent_fraction(Budget(tokens=1000, steps=100), progress, 1) == 0.5
    assert schedule.compute_spent_fraction(Budget(epochs=4), progress, epoch_tokens=500) == 0.25
    assert schedule.compute_spent_fraction(Budget(tokens=10**6, minutes=1), progress, 1) == 1


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ([], [0.5, 1, 1, 0.875, 0.75, 0.625, 0.5, 0.375, 0.25, 0.125]),
        (["optimiser.decay_start=1"], [0.5, *[1] * 9]),
        (["optimiser.decay_start=0.6", "optimiser.min_rate_factor=0.4"], [0.5, *[1] * 6, 0.75, 0.5, 0.4]),
        (["stages=[{}, {rate_factor=0.5}]"], [0.5, 1, 1, 0.875, 0.75, 0.5, 0.4, 0.3, 0.2, 0.1]),
    ],
)
def test_learning_rate_schedule(overrides, expected):
    recipe = load_recipe("bert", ["optimiser.warmup=0.2", *overrides])
    factors = [schedule.compute_rate_factor(recipe, step / 10, (step + 1) / 10) for step in range(10)]
    assert factors == pytest.approx(expected)


def test_stages_share_the_budget():
    recipe = load_recipe("bert", ["stages=[{share=3}, {share=1}]"])
    assert [schedule.find_stage(recipe, done)[0] for done in (0, 0.74, 0.75, 1)] == [0, 0, 1, 1]
