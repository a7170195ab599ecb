"""Calling a kernel or a reference as its manifest describes it: forward, and then backward."""

from __future__ import annotations

from typing import Any, Callable

import torch

from .findings import Finding

Parameter = dict[str, Any]


def named(parameters: list[Parameter], passing: str) -> list[Parameter]:
    return [parameter for parameter in parameters if parameter["passing"] == passing]


def as_results(returned: Any, names: list[str]) -> dict[str, Any]:
    if not names:
        return {}
    if isinstance(returned, dict) and set(returned) == set(names):
        return returned
    values = list(returned) if isinstance(returned, (tuple, list)) else [returned] * (returned is not None)
    if len(values) != len(names):
        raise Finding("mismatch", f"it returned {len(values)} value{'' if len(values) == 1 else 's'}, "
                      f"and has to return {', '.join(names)}")
    return dict(zip(names, values))


def differentiate(parameters: list[Parameter], values: dict[str, Any],
                  forward: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """The results of `forward`, with the gradients that the parameters ask for."""
    gradients = [each for each in named(parameters, "gradient") if values[each["of"]] is not None]
    inputs = [values[each["of"]].requires_grad_() for each in gradients]
    with torch.set_grad_enabled(bool(inputs)):
        results = forward()
    if not inputs:
        return results
    pairs = [(results[each["of"]], values[each["name"]]) for each in named(parameters, "upstream")]
    pairs = [(output, upstream.reshape(output.shape)) for output, upstream in pairs if output.requires_grad]
    if not pairs:
        raise Finding("mismatch", "what it returned has no backward pass")
    found = torch.autograd.grad([output for output, _ in pairs], inputs, [upstream for _, upstream in pairs],
                                allow_unused=True)
    for parameter, tensor, gradient in zip(gradients, inputs, found):
        results[parameter["name"]] = torch.zeros_like(tensor) if gradient is None else gradient
    return results
