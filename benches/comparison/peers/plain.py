"""Layers in PyTorch alone, for a machine that has no PyG."""

import math

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu


class Gatv2(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.senders, self.receivers = torch.nn.Linear(width, width), torch.nn.Linear(width, width)
        self.vector = torch.nn.Parameter(torch.empty(heads, width // heads))
        self.bias = torch.nn.Parameter(torch.empty(width))

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        senders, receivers = index
        sent = self.senders(x).view(-1, *self.vector.shape).index_select(0, senders)
        received = self.receivers(x).view(-1, *self.vector.shape).index_select(0, receivers)
        scores = (leaky_relu(sent + received, 0.2) * self.vector).sum(2)
        peaks = scores.new_full((len(x), len(self.vector)), -math.inf)
        peaks.scatter_reduce_(0, receivers[:, None].expand_as(scores), scores.detach(), "amax")
        powers = (scores - peaks.index_select(0, receivers)).exp()
        weights = powers / torch.zeros_like(peaks).index_add_(0, receivers, powers).index_select(0, receivers)
        return torch.zeros_like(x).index_add_(0, receivers, (sent * weights[:, :, None]).flatten(1)) + self.bias


class Sage(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, inputs: int, outputs: int, _heads: int) -> None:
        super().__init__()
        self.neighbors, self.root = torch.nn.Linear(inputs, outputs), torch.nn.Linear(inputs, outputs, bias=False)

    def forward(self, x: Tensor, means: Tensor) -> Tensor:
        """Each row of the CSR matrix `means` sums to 1."""
        out: Tensor = self.neighbors(means @ x) + self.root(x)
        return out
