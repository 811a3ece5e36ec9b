"""Recipes: TOML files with every setting of a run except its data. The field names are stored keys."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from kanwu.errors import InputError
from kanwu.io.encoding import read_text
from kanwu.training.architectures import CLASSES, import_architecture
from kanwu.training.data.error_generator import CLEAN_FRACTION, ERROR_RATE, Distribution, encode_kinds

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}

Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]

RECIPE_PREFIX = "recipe:"
"""Marks a `base` or `teacher` that is the result of another recipe, which is trained first."""

_STRICT = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class _Table(BaseModel):
    model_config = _STRICT


class Budget(_Table):
    """Training ends at whichever limit comes first. The learning rate and the stages follow it."""

    tokens: Count | None = None
    steps: Count | None = None
    epochs: Positive | None = None
    minutes: Positive | None = None

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if not (self.tokens or self.steps or self.epochs or self.minutes):
            raise ValueError("set tokens, steps, epochs or minutes")
        return self


class Optimiser(_Table):
    learning_rate: Positive = 5e-4
    new_learning_rate: Positive | None = None
    """For the parameters that were not pretrained; `learning_rate` if not given."""
    rate_factors: dict[str, Positive] = {}
    """Factors of the learning rate, by the prefix of a parameter's name."""
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.05
    decay_start: Fraction = 0.0
    """The fraction of the budget at which the linear decay starts, if that is after the warm-up."""
    min_rate_factor: Fraction = 0.0
    weight_decay: Annotated[float, Field(ge=0)] = 0.0
    beta2: Annotated[float, Field(ge=0, lt=1)] = 0.999
    clip_norm: Positive = 1.0


class Stage(_Table):
    share: Positive = 1.0
    """The stage's weight in the budget."""
    pairs: str = "*"
    """A pattern for the paths of the pair files to sample. If none matches, all are used."""
    pair_weights: dict[str, Positive] = {}
    """The sampling weight of each pair, by the first pattern that matches its path; otherwise 1."""
    text_share: Fraction = 0.5
    """The fraction of sentences that are correct text with generated errors, if there are pairs too."""
    clean_share: Fraction = 0.0
    """The fraction of pairs whose source is replaced by the target."""
    generated_share: Fraction = 0.0
    """The fraction of pairs whose source is replaced by the target with generated errors."""
    error_rate: Fraction | None = None
    web_weight: Positive = 1.0
    rate_factor: Positive | None = None
    """If set, the stage has its own schedule: from this factor of the learning rate linearly to zero."""


class Distillation(_Table):
    teacher: str
    text: list[str] = []
    """Patterns for the text files that the teacher labels. If empty, it labels every sentence."""
    hidden_weight: NonNegative = 0.0
    """The initial weight of the loss on hidden states."""
    final_hidden_weight: NonNegative = 0.0
    hidden_decay_share: Positive = 1.0
    """The fraction of the budget over which that weight moves to its final value."""


class Pruning(_Table):
    """The size of every layer at the end of the run."""

    heads: Count
    feed_forward_width: Count


class Fitting(_Table):
    """The steps around training, for the `kanwu` architecture. A recipe used as a base skips them."""

    tables: bool = False
    """Rebuild the n-grams, confusion counts and prior from the data, before training."""
    inventory: bool = False
    """With `tables`, also rebuild the character table and the lexicon."""
    low_bit: bool = False
    rescorer: str | None = None
    """A larger network to store beside this one. It must be the teacher."""
    rankers: bool = True
    """Fit the rankers, their calibration and the thresholds."""


class Recipe(_Table):
    architecture: str
    base: str = "google-bert/bert-base-chinese"
    """A hub name, a transformers checkpoint, a model directory, `builtin:NAME` or `recipe:NAME`."""
    vocabulary: Literal["base", "base_characters", "characters"] = "base"
    """`base_characters` drops the word pieces. `characters` also adds the rest of the character table."""
    seed: Annotated[int, Field(ge=0)] = 0
    lora_rank: Annotated[int, Field(ge=0)] = 16
    """0 trains every weight."""
    train_embeddings: bool = False
    """Train the character embeddings in a LoRA run too."""
    train_head: bool = False
    """Train every weight of the output head in a LoRA run too."""
    frozen: list[str] = []
    """Prefixes of the names of parameters that are not trained."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    precision: Literal["auto", "bfloat16", "float32", "int8"] = "auto"
    """int8 is `auto`, with the frozen encoder of a LoRA run on a CPU in int8. It needs g++."""
    batch_tokens: Count = 768
    batch_sentences: Count | None = None
    """Replaces `batch_tokens`, and samples each batch at random rather than by length."""
    max_length: Annotated[int, Field(ge=8)] = 126
    error_rate: Fraction = ERROR_RATE
    clean_text_share: Fraction = CLEAN_FRACTION
    """The fraction of the sentences of correct text that get no error."""
    error_distribution: Distribution = "uniform"
    error_kinds: dict[str, NonNegative] = {}
    """If empty, the default mix of the kinds that the network can correct."""
    domain_weights: dict[str, Positive] = {}
    web_text: list[str] = []
    """Patterns for the text files that may have errors of their own."""
    crop_text: bool = False
    respell_text: bool = False
    dev_sentences: Count = 400
    validations: Count = 8
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 120
    budget: Budget
    optimiser: Optimiser = Optimiser()
    stages: Annotated[list[Stage], Field(min_length=1)] = [Stage()]
    distillation: Distillation | None = None
    pruning: Pruning | None = None
    fitting: Fitting = Fitting()
    model: dict[str, Any] = {}

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.error_kinds:
            encode_kinds(self.error_kinds)
        if (self.pruning or self.fitting != Fitting()) and self.architecture != "kanwu":
            raise ValueError("pruning and fitting require architecture = 'kanwu'")
        if self.distillation and self.architecture != "kanwu":
            is_plain = self.distillation == Distillation(teacher=self.distillation.teacher)
            if self.architecture != "bert" or not is_plain:
                raise ValueError("distillation requires architecture 'kanwu', or 'bert' with only a teacher")
        is_teacher = self.distillation and self.fitting.rescorer == self.distillation.teacher
        if self.fitting.rescorer and not (is_teacher and self.fitting.low_bit):
            raise ValueError("fitting.rescorer must equal distillation.teacher, and requires fitting.low_bit")
        if self.pruning and self.lora_rank:
            raise ValueError(f"pruning requires lora_rank = 0, got {self.lora_rank}")
        return self

    def limit_steps(self, max_steps: int | None) -> "Recipe":
        if max_steps is None:
            return self
        steps = min(max_steps, self.budget.steps or max_steps)
        return self.model_copy(update={"budget": self.budget.model_copy(update={"steps": steps})})

    def parse_model_settings(self) -> Any:
        """Return the [model] table as the architecture's `Settings` dataclass."""
        # A dataclass inherits the Pydantic configuration of its container.
        container: Any = list[import_architecture(self.architecture).Settings]  # type: ignore[misc]
        return TypeAdapter(container, config=_STRICT).validate_python([self.model])[0]


def load_recipe(name: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """Return a built-in recipe, a TOML file or the recipe of a run.json, with `KEY=VALUE` overrides."""
    table = _read_table(str(name), frozenset())
    for override in overrides:
        table = _merge_tables(table, _parse_override(override))
    try:
        recipe = Recipe.model_validate(table)
    except ValidationError as error:
        raise _convert_validation_error(name, error, prefix=(), skip=0) from None
    if recipe.architecture not in CLASSES:
        names = ", ".join(CLASSES)
        raise InputError(
            f"{name}: architecture must be one of {names}", zh=f"{name}：architecture 必须是 {names} 之一"
        )
    try:
        recipe.parse_model_settings()
    except ValidationError as error:
        raise _convert_validation_error(name, error, prefix=("model",), skip=1) from None
    return recipe


def _read_table(name: str, seen: frozenset[Path]) -> dict[str, Any]:
    path = BUILT_IN.get(name, Path(name))
    if not path.exists():
        names = ", ".join(BUILT_IN)
        raise InputError(
            f"{name}: is neither a file nor a built-in recipe ({names})",
            zh=f"{name}：既不是文件，也不是内置配方（{names}）",
        )
    if path.resolve() in seen:
        raise InputError(f"{name}: extends itself", zh=f"{name}：extends 形成循环")
    if path.suffix == ".json":
        return _read_stored_recipe(path)
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{name}: is not valid TOML: {error}", zh=f"{name}：不是有效的 TOML：{error}"
        ) from None
    if "extends" not in table:
        return table
    parent = str(table.pop("extends"))
    inherited = _read_table(
        parent if parent in BUILT_IN else str(path.parent / parent), seen | {path.resolve()}
    )
    return _merge_tables(inherited, table)


def _read_stored_recipe(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path))["recipe"])
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path}: is not the run.json of a training run", zh=f"{path}：不是训练任务的 run.json"
        ) from None


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, value = override.partition("=")
    if equals:
        # The shell usually removes the quotes of a string value.
        for literal in (value, f"'{value}'"):
            try:
                return tomllib.loads(f"{key}={literal}")
            except tomllib.TOMLDecodeError:
                continue
    raise InputError(
        f"{override!r} is not a setting such as model.copy_gate=false",
        zh=f"{override!r} 不是 model.copy_gate=false 形式的设置",
    )


def _merge_tables(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = table | changes
    for key in table.keys() & changes.keys():
        # Replace `budget` as a whole: an inherited limit could otherwise end the run early.
        if key != "budget" and isinstance(table[key], dict) and isinstance(changes[key], dict):
            merged[key] = _merge_tables(table[key], changes[key])
    return merged


def _convert_validation_error(
    name: str | Path, error: ValidationError, prefix: tuple[str, ...], skip: int
) -> InputError:
    messages = []
    for detail in error.errors():
        key = ".".join(map(str, prefix + detail["loc"][skip:]))
        if detail["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            messages.append(f"unknown key {key}")
        else:
            message = detail["msg"].removeprefix("Value error, ").lower()
            messages.append(f"{key}: {message}" if key else message)
    return InputError(f"{name}: {'; '.join(messages)}", zh=f"{name}：配方无效：{'; '.join(messages)}")
