import torch


def gated_softplus(x: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.softplus(x) * gate
