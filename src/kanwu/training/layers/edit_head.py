"""A small convolutional network that finds missing, extra and swapped characters in BERT's states.

It reads middle layers, which mark word boundaries and broken words far better than the last one does. So it
learns beside a frozen encoder, and takes nothing from the correction of substitutions.

Shapes: B sentences, S positions, D the encoder's width, W the head's.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kanwu.models.heads import MAX_REPEAT_DISTANCE
from kanwu.training.layers.encoder import NORM_EPSILON

_BLOCK_COUNT = 2
_INITIAL_BIAS = [0.0, -4.0, -4.0, -5.0]


class EditHead(nn.Module):
    def __init__(self, encoder_width: int, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout1d(0.15)
        self.project = nn.Linear(2 * encoder_width, width)
        self.repeats = nn.Linear(2 * MAX_REPEAT_DISTANCE, width, bias=False)
        self.repeats.weight.data *= 4
        self.blocks = nn.ModuleList(_Block(width) for _ in range(_BLOCK_COUNT))
        self.norm = nn.LayerNorm(width, NORM_EPSILON)
        self.output = nn.Linear(width, len(_INITIAL_BIAS))
        self.output.bias.data = torch.tensor(_INITIAL_BIAS)

    def forward(self, states: list[Tensor], ids: Tensor, mask: Tensor) -> Tensor:
        """Return logits [B, S, 4] from two `states` [B, S, D]. `mask` [B, S] is false at padding."""
        positions = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
        previous, following = (positions - 1).clamp_min(0), (positions + 1).minimum(mask.sum(1, True) - 1)
        flags = []
        for indices in (previous, following):
            shifted = ids
            for _ in range(MAX_REPEAT_DISTANCE):
                shifted = shifted.gather(1, indices)
                flags.append(shifted == ids)
        inputs = self.dropout(torch.cat(states, -1).float().mT).mT
        hidden = (self.project(inputs) + self.repeats(torch.stack(flags, -1).float())).float()
        for block in self.blocks:
            hidden = hidden + block(hidden, previous, following)
        with torch.autocast(ids.device.type, enabled=False):
            return self.output(self.norm(hidden))


class _Block(nn.Module):
    """A gated convolution over three positions: [B, S, W] -> [B, S, W]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, NORM_EPSILON)
        self.expand = nn.Linear(3 * width, 2 * width)
        self.contract = nn.Linear(width, width)

    def forward(self, hidden: Tensor, previous: Tensor, following: Tensor) -> Tensor:
        centre = self.norm(hidden)
        left, right = (centre.take_along_dim(indices[..., None], 1) for indices in (previous, following))
        gates, values = self.expand(torch.cat([left, centre, right], -1)).chunk(2, -1)
        return self.contract(functional.gelu(gates) * values)
