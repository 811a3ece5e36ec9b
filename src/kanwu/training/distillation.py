"""Trains the `kanwu` architecture toward the outputs and hidden states of a frozen teacher."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from kanwu.errors import InputError
from kanwu.training.architectures.base import Tuning
from kanwu.training.architectures.kanwu import Kanwu, KanwuSettings, Outputs
from kanwu.training.data.batch import Batch
from kanwu.training.data.examples import Origin
from kanwu.training.pretrained import PretrainedModel
from kanwu.training.recipe import Distillation

_LOGIT_LOSS_WEIGHT, _MIN_MATCHED_LOGIT = 0.004, -9
_MATCHED_LAYER_STRIDE = 4


class DistilledKanwu(Kanwu):
    def __init__(
        self,
        settings: KanwuSettings,
        base: PretrainedModel,
        tuning: Tuning,
        teacher: PretrainedModel,
        distillation: Distillation,
    ) -> None:
        super().__init__(settings, base, tuning)
        self.teacher = Kanwu(
            KanwuSettings(fusion=False), replace(teacher, tables=base.tables), Tuning()
        ).requires_grad_(False)
        self._distillation = distillation
        requirements = {
            "kanwu architecture": bool(teacher.get_part("doubt")),
            "vocabulary": teacher.vocabulary.tokens == base.vocabulary.tokens
            and torch.equal(self.teacher.output_ids, self.output_ids),
            "width and depth": (teacher.width, teacher.layer_count) == (base.width, base.layer_count),
            "edit head": self.teacher.has_edit_head or not self.has_edit_head,
        }
        if unmet := [name for name, is_met in requirements.items() if not is_met]:
            raise InputError(
                f"{teacher.name}: the teacher must have the student's {unmet[0]}",
                zh=f"{teacher.name}：教师模型与学生模型不一致（{unmet[0]}）",
            )
        self.teacher.prior_rows = self.prior_rows
        # A persistent buffer, so that a resumed run restores it.
        self.register_buffer("hidden_weight", torch.tensor(distillation.hidden_weight))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if not self._distillation.text:
            return self._compute_distillation_losses(batch)
        # Separate passes, so that the teacher reads only the sentences that it labels.
        losses: dict[str, Tensor] = {}
        for is_distilled, compute_losses in (
            (False, super().forward),
            (True, self._compute_distillation_losses),
        ):
            examples = [e for e in batch.examples if (e.origin == Origin.TEACHER_LABELLED) == is_distilled]
            if examples:
                part = Batch.from_examples(examples, self.vocabulary, batch.mask.device)
                fraction = part.characters.sum() / batch.characters.sum()
                losses |= {name: fraction * loss for name, loss in compute_losses(part).items()}
        return losses

    def _compute_distillation_losses(self, batch: Batch) -> dict[str, Tensor]:
        labels = self.make_labels(batch)
        outputs = self.compute_outputs(batch, labels.is_masked)
        with torch.no_grad():
            expected = self.teacher.compute_outputs(batch, labels.is_masked)
            rows = self.select_rows(labels, torch.maximum(outputs.error_logits, expected.error_logits))
            expected_scores = self.teacher.score_characters(expected, labels, rows)
        edit_losses = None
        if outputs.edit_log_probabilities is not None and expected.edit_log_probabilities is not None:
            edit_losses = _compute_divergence(outputs.edit_log_probabilities, expected.edit_log_probabilities)
        character_losses = _compute_divergence(self.score_characters(outputs, labels, rows), expected_scores)
        error_losses = _compute_error_losses(outputs.error_logits, expected.error_logits)
        losses = self.reduce_losses(character_losses, error_losses, edit_losses, outputs, labels, rows)
        losses["hidden"] = self.get_buffer("hidden_weight").item() * _compute_hidden_loss(
            outputs, expected, batch
        )
        return {f"distilled_{name}": loss for name, loss in losses.items()}

    def finish_backward(self, step: int, spent_fraction: float) -> None:
        super().finish_backward(step, spent_fraction)
        settings = self._distillation
        remaining = max(0, 1 - spent_fraction / settings.hidden_decay_share)
        weight = (
            settings.final_hidden_weight + (settings.hidden_weight - settings.final_hidden_weight) * remaining
        )
        self.get_buffer("hidden_weight").fill_(weight)


def _compute_divergence(log_probabilities: Tensor, expected: Tensor) -> Tensor:
    return functional.kl_div(log_probabilities, expected, reduction="none", log_target=True).sum(1)


def _compute_error_losses(logits: Tensor, expected: Tensor) -> Tensor:
    # The squared term preserves the order of improbable errors, on which the decoder's gate depends.
    difference = logits.clamp_min(_MIN_MATCHED_LOGIT) - expected.clamp_min(_MIN_MATCHED_LOGIT)
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, expected.sigmoid(), reduction="none")
    return cross_entropy + _LOGIT_LOSS_WEIGHT * difference**2


def _compute_hidden_loss(outputs: Outputs, expected: Outputs, batch: Batch) -> Tensor:
    """Return the mean squared error of the last layer's states and of every fourth layer's before it."""
    pairs = list(zip(outputs.layer_states, expected.layer_states, strict=True))[::-_MATCHED_LAYER_STRIDE]
    errors = torch.stack([(actual.float() - target.float()).square().mean(-1) for actual, target in pairs])
    return errors[:, batch.characters].mean()
