"""The command behind `reference: {python: ...}`. Its arguments are the function and the parameters, as JSON."""

from __future__ import annotations

import inspect
import json
import math
import sys
from typing import Any, Callable

from .findings import Finding
from .importing import explain, load


def _call(function: Callable[..., Any], passed: list[str], outputs: list[str], values: dict[str, Any]) -> Any:
    """By name if all its names are known. Else it takes what the kernel does, with or without the `outputs`."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return function(*(values[name] for name in passed if name not in outputs))
    own = signature.parameters.values()
    if own and all(each.name in values and each.kind is each.POSITIONAL_OR_KEYWORD for each in own):
        return function(**{each.name: values[each.name] for each in own})
    required = [each for each in own if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    return function(*(values[name] for name in passed if len(required) >= len(passed) or name not in outputs))


def _respond(function: Callable[..., Any], parameters: list[dict[str, Any]], request: dict[str, Any],
             known: dict[str, Any]) -> dict[str, Any]:
    import torch

    from .calling import as_results, differentiate, named

    values = {name: value.double() if torch.is_tensor(value) and value.is_floating_point() else value
              for name, value in known.items()}
    passed = [each["name"] for each in named(parameters, "argument")]
    wanted = [each["name"] for each in parameters
              if each["name"] in request["outputs"] and each["passing"] != "gradient"]
    blank = [name for name in passed if name not in values]
    for name in set(blank) & set(wanted):
        output = request["outputs"][name]
        values[name] = (torch.full(output["shape"], math.nan, dtype=torch.float64) if "f" in output["dtype"]
                        else torch.zeros(output["shape"], dtype=torch.int64))
    values.update({name: None for name in blank if name not in values})

    def forward() -> dict[str, Any]:
        result = _call(function, passed, blank, values)
        in_place = [name for name in wanted if name in passed]
        count = len(result) if isinstance(result, (tuple, list, dict)) else int(result is not None)
        if count == len(wanted):
            return as_results(result, wanted)
        return {**{name: values[name] for name in in_place},
                **as_results(result, [name for name in wanted if name not in in_place])}

    return differentiate(parameters, values, forward)


def main() -> None:
    try:
        import kernelgraph_probe
        replies = kernelgraph_probe._take_output()
        import torch

        from . import stand_ins

        torch.set_num_threads(1)
        if not torch.cuda.is_available():  # It may share its file with the kernel.
            stand_ins.answer_for_a_gpu()
        function, parameters = load(json.loads(sys.argv[1])), json.loads(sys.argv[2])
        kernelgraph_probe._answer(lambda request, known: _respond(function, parameters, request, known), True, replies)
    except Finding as finding:
        sys.exit(str(finding))
    except Exception as error:
        sys.exit(explain(error))
