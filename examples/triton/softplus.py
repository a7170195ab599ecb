"""A gated softplus in Triton, with its backward pass."""

from typing import Any

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def softplus(x: tl.tensor) -> tl.tensor:
    # exp(x) itself would overflow.
    return tl.maximum(x, 0) + tl.log(1 + tl.exp(-tl.abs(x)))


@triton.jit
def forward_kernel(x: tl.tensor, gate: tl.tensor, y: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at, mask=at < n).to(tl.float32)
    tl.store(y + at, softplus(values) * tl.load(gate + at, mask=at < n), mask=at < n)


@triton.jit
def backward_kernel(dy: tl.tensor, x: tl.tensor, gate: tl.tensor, dx: tl.tensor, dgate: tl.tensor, n: tl.tensor,
                    BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at, mask=at < n).to(tl.float32)
    upstream = tl.load(dy + at, mask=at < n).to(tl.float32)
    tl.store(dx + at, upstream * tl.load(gate + at, mask=at < n) * tl.sigmoid(values), mask=at < n)
    tl.store(dgate + at, upstream * softplus(values), mask=at < n)


class GatedSoftplus(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
        x, gate = x.contiguous(), gate.contiguous()
        y = torch.empty_like(x)
        forward_kernel[(triton.cdiv(x.numel(), BLOCK),)](x, gate, y, x.numel(), BLOCK)
        ctx.save_for_backward(x, gate)
        return y

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x, gate = ctx.saved_tensors
        dx, dgate = torch.empty_like(x), torch.empty_like(gate)
        backward_kernel[(triton.cdiv(x.numel(), BLOCK),)](dy.contiguous(), x, gate, dx, dgate, x.numel(), BLOCK)
        return dx, dgate


def gated_softplus(x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    return GatedSoftplus.apply(x, gate)
