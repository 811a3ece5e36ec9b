"""Teaches a plain BERT what the `kanwu` architecture gets from its prior: which characters are confusable.

The papers' systems have no prior. Without its own, kanwu's network changes most correct sentences.
Shapes: N the characters in a batch, K those that the teacher scores, C the teacher's output characters.
"""

import torch
from torch import Tensor
from torch.nn import functional

from kanwu.errors import InputError
from kanwu.training.architectures.base import Tuning
from kanwu.training.architectures.bert import Bert, BertSettings
from kanwu.training.architectures.kanwu import Kanwu, KanwuSettings
from kanwu.training.data.batch import Batch
from kanwu.training.pretrained import PretrainedModel

_TEMPERATURE = 2.0
"""It exposes the teacher's ranking of the alternatives even where the written character is correct."""
_MIN_LOG_PROBABILITY = -30
"""Lower values give denormal numbers, which are slow."""


class DistilledBert(Bert):
    def __init__(
        self, settings: BertSettings, base: PretrainedModel, tuning: Tuning, teacher: PretrainedModel
    ) -> None:
        super().__init__(settings, base, tuning)
        if not teacher.get_part("doubt") or teacher.vocabulary.tokens != base.vocabulary.tokens:
            raise InputError(
                f"{teacher.name}: the teacher must have the kanwu architecture and the student's vocabulary",
                zh=f"{teacher.name}：教师模型必须是 kanwu 架构，且词表与学生模型相同",
            )
        # Its LoRA factors stay zero. They make its layers eligible for int8.
        self.teacher = Kanwu(
            KanwuSettings(fusion=False, edit_head=False, exit_head=False),
            teacher,
            Tuning(min(tuning.lora_rank, 1), tuning.dtype),
        ).requires_grad_(False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.logits(batch)
        with torch.no_grad():
            labels = self.teacher.make_labels(batch, with_masks=False)
            rows = labels.is_scored.nonzero().squeeze(1)
            outputs = self.teacher.compute_outputs(batch)
            scores = self.teacher.score_characters(outputs, labels, rows)  # [K, C]
            expected = (scores / _TEMPERATURE).log_softmax(-1).clamp_min(_MIN_LOG_PROBABILITY)
        predicted = logits[rows].index_select(1, self.output_rows[self.teacher.output_ids]) / _TEMPERATURE
        divergence = functional.kl_div(predicted.log_softmax(-1), expected, reduction="sum", log_target=True)
        return {
            "correction": self.compute_character_loss(logits, batch.target_ids[batch.characters]),
            "distillation": _TEMPERATURE**2 * divergence / len(logits),
        }
