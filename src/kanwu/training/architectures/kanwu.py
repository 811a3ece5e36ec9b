"""The default model: a BERT with sound and shape features, trained with the prior added to its logits.

With the prior, the network need not learn which characters are confusable. The `doubt` head gives each
position an error logit, and the `exit` head predicts it from a lower layer, so that most positions can skip
the upper ones when serving. The `edit` head finds missing, extra and swapped characters. Some inputs are
masked, so that the same weights can rescore candidates.

Shapes: B sentences, S positions, N the characters, K the scored ones, D the width, C the candidates.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt
from torch import Tensor, nn
from torch.nn import functional

from kanwu.characters import tables
from kanwu.characters.character_table import UNKNOWN, CharacterTable
from kanwu.characters.prior import Prior
from kanwu.models.folder import ModelFolder
from kanwu.models.heads import EXIT_LOGIT_OFFSET, get_tapped_depths
from kanwu.models.vocabulary import Vocabulary
from kanwu.training.architectures.base import Architecture, Tuning
from kanwu.training.data.batch import Batch
from kanwu.training.data.examples import EditLabel, Origin
from kanwu.training.layers.character_features import FeatureFusion, PriorRows
from kanwu.training.layers.edit_head import EditHead
from kanwu.training.layers.lora import load_tensors
from kanwu.training.layers.pruning import Pruner
from kanwu.training.pretrained import PretrainedModel
from kanwu.training.recipe import Fraction

_FITTED_KEYS = ("features", "calibration", "levels", "edit_calibration", "edit_levels")
_SUSPECT_ERROR_LOGIT = 1.5
_MAX_MASKED_SPAN_LENGTH = 4
_EDIT_HEAD_WIDTH = 128
_EXIT_WEIGHT = 0.1


@dataclass(frozen=True)
class KanwuSettings:
    fusion: bool = True
    """Add each character's sound and shape to its embedding, as MISpeller does."""
    fusion_rank: NonNegativeInt = 32
    edit_head: bool | None = None
    exit_head: bool | None = None
    """If one of these two is not given, the network has that head if its base has it."""
    joint_edit_head: bool = False
    """Let the `edit` loss train the encoder too. In a short run, that costs accuracy on substitutions."""
    masked_sentences: float = 0.4
    masked_characters: float = 0.1
    masked_span_probability: Fraction = 0.0
    """The probability that a mask extends to the next character."""
    scored_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The fraction of positions that get the costly output layer: errors, masks, then high error logits."""
    masked_weight: float = 0.4
    doubt_weight: float = 0.5
    edit_weight: NonNegativeFloat = 0.7


class Classifier(nn.Module):
    """[N, D] -> logits [N, len(initial_bias)], through one hidden layer."""

    def __init__(self, width: int, hidden_width: int, initial_bias: list[float]) -> None:
        super().__init__()
        self.expand = nn.Linear(width, hidden_width)
        self.contract = nn.Linear(hidden_width, len(initial_bias))
        self.contract.bias.data = torch.tensor(initial_bias)

    def forward(self, hidden: Tensor) -> Tensor:
        features = functional.gelu(self.expand(hidden)).float()
        with torch.autocast(hidden.device.type, enabled=False):
            return self.contract(features)


class Labels(NamedTuple):
    """Each [N]."""

    character_ids: Tensor  # in the character table
    source_ids: Tensor
    target_rows: Tensor
    edit_labels: Tensor
    origins: Tensor
    is_error: Tensor
    is_scored: Tensor
    is_masked: Tensor


class Outputs(NamedTuple):
    layer_states: list[Tensor]  # each [B, S, D]
    hidden: Tensor  # [N, D]
    error_logits: Tensor  # [N]
    edit_log_probabilities: Tensor | None  # [N, len(EditLabel)]
    exit_logits: Tensor | None  # [N]


class Kanwu(Architecture):
    Settings = KanwuSettings

    def __init__(self, settings: KanwuSettings, base: PretrainedModel, tuning: Tuning) -> None:
        has_tables = base.directory and tables.PRIOR in base.directory.files
        source = base.directory if base.directory and has_tables else ModelFolder.open()
        # The rankers, their calibration and the thresholds are valid only for the source's own network.
        files = {name: data for name, data in source.read_extra_files().items() if not name.endswith(".onnx")}
        self._files = files | base.tables
        self._decoding = {key: value for key, value in source.decoding.items() if key not in _FITTED_KEYS}
        self._table = CharacterTable(self._files[tables.CHARACTERS])
        self._prior = Prior(self._files[tables.PRIOR], self._table)
        super().__init__(settings, base, tuning)
        self.prior_rows = PriorRows(self._prior, len(self._table), self._prior_columns)
        self.doubt = Classifier(base.width, 128, [-3.0])
        load_tensors(self.doubt, base.get_part("doubt"))
        self.fusion = None
        if settings.fusion:
            self.fusion = FeatureFusion(self._table, base.vocabulary, base.width, settings.fusion_rank)
        self.edit = None
        self.has_edit_head = bool(base.get_part("edit")) if settings.edit_head is None else settings.edit_head
        if self.has_edit_head:
            self.edit = EditHead(base.width, _EDIT_HEAD_WIDTH)
            load_tensors(self.edit, base.get_part("edit"))
        self.exit = None
        if base.get_part("exit") if settings.exit_head is None else settings.exit_head:
            # With this bias, no position exits until the head has learnt which ones can.
            self.exit = Classifier(base.width, 128, [0.0])
            load_tensors(self.exit, base.get_part("exit"))
        self.pruner: Pruner | None = None

    def select_output_ids(self, vocabulary: Vocabulary) -> list[int]:
        """Return the prior's candidates, then [UNK], which keeps a character outside the vocabulary."""
        ids = vocabulary.encode(self._table.characters)[self._prior.candidates]
        self._prior_columns = np.flatnonzero(ids != vocabulary.unk_id)
        return [*ids[self._prior_columns].tolist(), vocabulary.unk_id]

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        labels = self.make_labels(batch)
        outputs = self.compute_outputs(batch, labels.is_masked)
        rows = self.select_rows(labels, outputs.error_logits)
        scores = self.score_characters(outputs, labels, rows)
        # Web text has errors of its own. Where the network is confident of one, do not train it to keep it.
        is_suspect = (labels.origins == Origin.WEB) & ~labels.is_error & ~labels.is_masked
        is_suspect &= outputs.error_logits > _SUSPECT_ERROR_LOGIT
        edits = outputs.edit_log_probabilities
        return self.reduce_losses(
            functional.nll_loss(scores, labels.target_rows[rows], reduction="none"),
            functional.binary_cross_entropy_with_logits(
                outputs.error_logits, labels.is_error.float(), reduction="none"
            ),
            None if edits is None else functional.nll_loss(edits, labels.edit_labels, reduction="none"),
            outputs,
            labels._replace(is_scored=labels.is_scored & ~is_suspect),
            rows,
        )

    def logits(self, batch: Batch) -> Tensor:
        labels = self.make_labels(batch, with_masks=False)
        rows = torch.arange(len(labels.source_ids), device=labels.source_ids.device)
        scores = self.score_characters(self.compute_outputs(batch, labels.is_masked), labels, rows)
        scores[labels.character_ids == UNKNOWN, -1] = 100
        return scores

    def predict_edit_labels(self, batch: Batch) -> Tensor:
        log_probabilities = self.compute_outputs(batch).edit_log_probabilities
        assert log_probabilities is not None
        return log_probabilities.argmax(-1)

    def make_labels(self, batch: Batch, *, with_masks: bool = True) -> Labels:
        source_ids, target_ids = batch.source_ids[batch.characters], batch.target_ids[batch.characters]
        character_ids = torch.from_numpy(self._table.encode("".join(batch.sources))).to(source_ids)
        target_rows, is_error, edit_labels = (
            self.output_rows[target_ids],
            source_ids != target_ids,
            batch.edit_labels,
        )
        # An error whose correction is outside the vocabulary cannot be learnt.
        is_scored = (character_ids != UNKNOWN) & (target_rows >= 0)
        is_scored &= ~(is_error & (target_ids == self.vocabulary.unk_id))
        is_masked = self._sample_masks(batch) if with_masks else torch.zeros_like(is_scored)
        is_masked &= is_scored & (edit_labels == EditLabel.NONE)
        return Labels(
            character_ids, source_ids, target_rows, edit_labels, batch.origins, is_error, is_scored, is_masked
        )

    def _sample_masks(self, batch: Batch) -> Tensor:
        settings, draws = self.settings, torch.rand(batch.source_ids.shape, device=batch.source_ids.device)
        # The first column is [CLS], so its random number can select the sentences.
        is_masked = (draws[:, :1] < settings.masked_sentences) & (draws < settings.masked_characters)
        if settings.masked_span_probability:
            is_extended = torch.rand_like(draws) < settings.masked_span_probability
            for _ in range(_MAX_MASKED_SPAN_LENGTH - 1):
                is_masked |= (is_masked & batch.characters).roll(1, 1) & is_extended
        return is_masked[batch.characters]

    def compute_outputs(self, batch: Batch, is_masked: Tensor | None = None) -> Outputs:
        ids = batch.source_ids
        if is_masked is not None:
            ids = ids.masked_fill(batch.scatter_values(is_masked, 0).bool(), self.vocabulary.mask_id)
        vectors = self.embeddings.look_up(ids)
        embedded = self.embeddings.add_positions(vectors + self.fusion(ids) if self.fusion else vectors)
        layer_states = list(self.encoder.iterate_states(embedded, batch.mask))
        hidden = layer_states[-1][batch.characters]
        tapped = [layer_states[depth - 1] for depth in get_tapped_depths(len(layer_states))]
        edits = None
        if self.edit:
            inputs = tapped if self.settings.joint_edit_head else [states.detach() for states in tapped]
            edits = self.edit(inputs, ids, batch.mask)[batch.characters].log_softmax(-1)
        exits = self.exit(tapped[1].detach()[batch.characters]).squeeze(-1) if self.exit else None
        return Outputs(layer_states, hidden, self.doubt(hidden).squeeze(-1), edits, exits)

    def select_rows(self, labels: Labels, error_logits: Tensor) -> Tensor:
        """Return the indices [K] of the characters that go through the output layer."""
        rows = labels.is_scored.nonzero().squeeze(1)
        if self.settings.scored_share == 1:
            return rows
        is_required = labels.is_error | labels.is_masked
        priorities = 100 * is_required + error_logits.detach() + torch.randn_like(error_logits)
        count = min(len(rows), math.ceil(self.settings.scored_share * len(priorities)))
        return rows[priorities[rows].topk(count, sorted=False).indices]

    def score_characters(self, outputs: Outputs, labels: Labels, rows: Tensor) -> Tensor:
        """Return log-probabilities [K, C]. The prior and the keep bonus are added unless a row is masked."""
        keep = self._decoding["keep"]
        keep_bonus = keep["bonus"] - keep["doubt"] * outputs.error_logits[rows]
        written = self.output_rows[labels.source_ids[rows]].clamp_min(0)
        offsets = self.prior_rows(labels.character_ids[rows]).scatter(
            1, written[:, None], keep_bonus[:, None]
        )
        return (self.head(outputs.hidden[rows]) + offsets * ~labels.is_masked[rows, None]).log_softmax(-1)

    def reduce_losses(
        self,
        character_losses: Tensor,
        error_losses: Tensor,
        edit_losses: Tensor | None,
        outputs: Outputs,
        labels: Labels,
        rows: Tensor,
    ) -> dict[str, Tensor]:
        """Weight the losses per character, of shapes [K], [N] and [N], and average over scored characters."""
        is_visible, is_scored = ~labels.is_masked, labels.is_scored
        sums = {
            "correction": (character_losses * (is_visible & is_scored)[rows]).sum(),
            "masked": self.settings.masked_weight * (character_losses * labels.is_masked[rows]).sum(),
            "doubt": self.settings.doubt_weight * (error_losses * (is_visible & is_scored)).sum(),
        }
        if edit_losses is not None:
            sums["edit"] = self.settings.edit_weight * (edit_losses * is_visible).sum()
        if outputs.exit_logits is not None:
            targets = (outputs.error_logits.detach() + EXIT_LOGIT_OFFSET).sigmoid()
            losses = functional.binary_cross_entropy_with_logits(
                outputs.exit_logits, targets, reduction="none"
            )
            sums["exit"] = _EXIT_WEIGHT * (losses * (is_visible & is_scored)).sum()
        return {name: total / is_scored.sum().clamp_min(1) for name, total in sums.items()}

    def finish_backward(self, step: int, spent_fraction: float) -> None:
        if self.pruner:
            self.pruner.update_masks(step, spent_fraction)

    def export_tensors(self) -> dict[str, np.ndarray]:
        trained = super().export_tensors().items()
        tensors = {name: value for name, value in trained if not name.startswith(("fusion.", "pruner."))}
        if self.fusion:
            factors = self.fusion.reduce_features(slice(None)), self.fusion.spread
            up, down = (factor.detach().cpu().numpy() for factor in factors)
            if "embeddings.character" in tensors:
                tensors["embeddings.character"] = tensors["embeddings.character"] + up @ down
            else:
                tensors |= {"embeddings.character.up": up, "embeddings.character.down": down}
        if self.pruner:
            frozen = {
                f"encoder.{name}": value.cpu().numpy() for name, value in self.encoder.state_dict().items()
            }
            tensors = self.pruner.remove_masked(frozen | tensors)
        return tensors

    def get_network_settings(self) -> dict[str, Any]:
        return super().get_network_settings() | ({"heads": self.pruner.head_count} if self.pruner else {})

    def get_decoding_settings(self) -> dict[str, Any]:
        return self._decoding

    def get_extra_files(self) -> dict[str, bytes]:
        return self._files
