"""The interface between the trainer and an architecture, and the BERT that every architecture contains.

Shapes: B sentences, S positions, N the characters in a batch, D the width, C the output characters.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kanwu.errors import InputError
from kanwu.models.vocabulary import Vocabulary
from kanwu.training.data.batch import Batch
from kanwu.training.layers.encoder import NORM_EPSILON, Embeddings, Encoder, Head
from kanwu.training.layers.lora import adapt_with_lora, export_trained_tensors, load_tensors
from kanwu.training.pretrained import PretrainedModel

_MASKED_OUTPUT_BIAS = -10_000.0
"""The output bias of a token that is not trained as an output. It fits in float16."""

_INSEPARABLE_PARTS = {"fusion": "ChineseBERT", "knowledge": "SLIK model", "detector": "MISpeller model"}
"""An encoder that was trained with one of these does not work without it."""


@dataclass(frozen=True)
class Tuning:
    """How pretrained layers are trained: fully if `lora_rank` is 0, else frozen in `dtype`, with LoRA."""

    lora_rank: int = 0
    dtype: torch.dtype = torch.float32
    dropout: float = 0.0
    train_embeddings: bool = False
    train_head: bool = False

    def apply(self, module: nn.Module) -> None:
        if self.lora_rank:
            adapt_with_lora(module, self.lora_rank, self.dtype)


def make_detection_layer(width: int) -> nn.Linear:
    """Return a layer [..., D] -> [..., 1] for the error logit, with its bias at the usual error rate."""
    layer = nn.Linear(width, 1)
    nn.init.constant_(layer.bias, -3.5)
    return layer


class Architecture(nn.Module):
    """Holds `embeddings`, `encoder` and `head`, loaded from `base`. A subclass adds its own parts."""

    Settings: ClassVar[type]
    """A dataclass of the keys that a recipe's [model] table may have."""

    supported_parts: ClassVar[tuple[str, ...]] = ()
    """Which of the `_INSEPARABLE_PARTS` it can load from its base."""

    has_edit_head = False
    """Whether it predicts missing, extra and swapped characters too."""

    output_ids: Tensor  # [C], the vocabulary id of each output row
    output_rows: Tensor  # [vocabulary], the output row of each id, or -100, which the losses skip

    def __init__(
        self, settings: Any, base: PretrainedModel, tuning: Tuning, *, mlm_head: bool = True
    ) -> None:
        super().__init__()
        for name, kind in _INSEPARABLE_PARTS.items():
            if base.get_part(name) and name not in self.supported_parts:
                raise InputError(
                    f"{base.name}: is a {kind}, which this architecture cannot start from",
                    zh=f"{base.name}：是 {kind}，此架构不能以它为起点",
                )
        self.settings = settings
        self.vocabulary = base.vocabulary
        self._network_settings = base.settings | {"norm_epsilon": NORM_EPSILON}
        ids = self.select_output_ids(base.vocabulary)
        rows = torch.full((len(base.vocabulary.tokens),), -100)
        rows[ids] = torch.arange(len(ids))
        self.register_buffer("output_ids", torch.tensor(ids), persistent=False)
        self.register_buffer("output_rows", rows, persistent=False)

        with torch.device("meta"):  # Skip the random initialisation, which takes seconds.
            self.embeddings = Embeddings(len(rows), base.width, base.position_count, tuning.dropout)
            self.encoder = Encoder(base.layer_count, base.layer_shape, tuning.dropout)
            self.head = Head(base.width, len(ids), mlm_head and "head.transform.weight" in base.tensors)
        for part in (self.embeddings, self.encoder, self.head):
            part.to_empty(device="cpu")
        outputs = {name: base.tensors[name][ids] for name in ("head.output.weight", "head.output.bias")}
        if base.get_part("doubt"):
            _initialise_symbol_outputs(outputs, base, np.array(ids))
        base.check_complete(load_tensors(self, base.tensors | outputs))
        tuning.apply(self.encoder)
        if not tuning.train_head:
            tuning.apply(self.head)
        self.embeddings.character.requires_grad_(tuning.train_embeddings or not tuning.lora_rank)
        self.embeddings.position.requires_grad_(not tuning.lora_rank)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Return the weighted terms of the training loss, by name. The trainer sums them."""
        raise NotImplementedError

    def logits(self, batch: Batch) -> Tensor:
        """[N, C], as at inference: a row for each true entry of `batch.characters`."""
        raise NotImplementedError

    def predict_edit_labels(self, batch: Batch) -> Tensor:
        """[N], the most probable `EditLabel` of each character. Required if `has_edit_head`."""
        raise NotImplementedError

    def finish_backward(self, step: int, spent_fraction: float) -> None:
        """Called after each backward pass, before the gradients are clipped and applied."""

    def select_output_ids(self, vocabulary: Vocabulary) -> list[int]:
        """Return every character's id. Word pieces, over half of BERT's vocabulary, are never a target."""
        return [i for i, token in enumerate(vocabulary.tokens) if len(token) == 1 or i == vocabulary.unk_id]

    def compute_character_loss(self, logits: Tensor, ids: Tensor) -> Tensor:
        """Return the mean cross-entropy of `logits` [N, C] against vocabulary `ids` [N]."""
        return functional.cross_entropy(logits, self.output_rows[ids])

    def is_new(self, parameter_name: str) -> bool:
        """Return whether a parameter is trained at the recipe's `new_learning_rate`."""
        return not parameter_name.startswith(("embeddings.", "encoder.", "head."))

    def export_tensors(self) -> dict[str, np.ndarray]:
        """Return the trained tensors, under the model directory's names."""
        tensors = export_trained_tensors(self)
        for name in ("head.output.weight", "head.output.weight.up", "head.output.bias"):
            if (rows := tensors.get(name)) is not None:
                fill_value = _MASKED_OUTPUT_BIAS if rows.ndim == 1 else 0.0
                tensors[name] = np.full((len(self.output_rows), *rows.shape[1:]), fill_value, np.float32)
                tensors[name][self.output_ids.cpu().numpy()] = rows
        return tensors

    def is_exported(self, tensor_name: str) -> bool:
        """Return whether a tensor of the base belongs in the exported one."""
        owner = tensor_name.removesuffix(".up").removesuffix(".down").rpartition(".")[0]
        return any(owner == name for name, _ in self.named_modules())

    def get_network_settings(self) -> dict[str, Any]:
        """Return the model directory's `network` settings."""
        return self._network_settings

    def get_syllables(self) -> list[str] | None:
        """Return the rows of `embeddings.syllable`, for a network that reads pinyin."""
        return None

    def get_decoding_settings(self) -> dict[str, Any]:
        """Return the model directory's `decoding` settings."""
        return {"rounds": 1}

    def get_extra_files(self) -> dict[str, bytes]:
        """Return further files for the model directory."""
        return {}


def _initialise_symbol_outputs(
    outputs: dict[str, np.ndarray], base: PretrainedModel, ids: np.ndarray
) -> None:
    """The `kanwu` architecture trains only Han outputs. Tie the others to their embeddings, as in BERT."""
    is_symbol = ~np.isin(ids, base.vocabulary.han_ids) & (ids != base.vocabulary.unk_id)
    outputs["head.output.weight"][is_symbol] = base.tensors["embeddings.character"][ids[is_symbol]]
    outputs["head.output.bias"][is_symbol] = np.median(outputs["head.output.bias"][~is_symbol])
