"""Watches a test's comparisons of tensors and arrays: how close each came, and whether it could have failed."""

from __future__ import annotations

import functools
import inspect
import math
import os
import sys
from dataclasses import dataclass
from typing import Any, Callable

from .importing import is_installed
from .poison import count_poison, is_plain, replace

# The defaults of torch.testing.assert_close, as rtol and atol. It wants other types exactly.
_TORCH_TOLERANCES = {"torch.float16": (1e-3, 1e-5), "torch.bfloat16": (1.6e-2, 1e-5), "torch.float32": (1.3e-6, 1e-5),
                     "torch.float64": (1e-7, 1e-7)}


@dataclass
class Comparison:
    place: str  # the line of the test, and those of any helpers that it went through
    error: float  # the largest difference
    largest: float  # of the expected values, in size
    rtol: float
    atol: float

    def admits_zeros(self) -> bool:
        return self.largest <= self.atol + self.rtol * self.largest

    def __str__(self) -> str:
        return f"{self.place} error={self.error:.3g} largest={self.largest:.3g} atol={self.atol:g} rtol={self.rtol:g}"


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _pairs(actual: Any, expected: Any) -> list[tuple[Any, Any]]:
    """PyTorch compares sequences and maps of tensors item by item."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return [pair for key in actual if key in expected for pair in _pairs(actual[key], expected[key])]
    if isinstance(actual, (list, tuple)) and isinstance(expected, (list, tuple)) and any(map(_is_tensor, actual)):
        return [pair for one, other in zip(actual, expected) for pair in _pairs(one, other)]
    return [(actual, expected)]


def _measure(actual: Any, expected: Any) -> tuple[float, float] | None:
    """The largest error and the largest expected value. A mask's infinities and NaNs say nothing of the rest."""
    if _is_tensor(actual) and _is_tensor(expected):
        if not is_plain(actual) or not is_plain(expected) or actual.numel() == 0:
            return None
        actual, expected = actual.detach(), expected.detach().to(actual.device)
        if expected.element_size() == 1 or not (expected.is_floating_point() or expected.is_complex()):
            actual, expected = actual.float(), expected.float()
        errors, sizes = (actual - expected).abs(), expected.abs()
    else:
        numpy = sys.modules["numpy"]
        actual, expected = (numpy.asarray(each) + 0.0 for each in (actual, expected))
        if actual.size == 0 or actual.ndim == 0:  # A single number is mostly a statistic, such as an error.
            return None
        with numpy.errstate(all="ignore"):
            errors, sizes = numpy.abs(actual - expected), numpy.abs(expected)

    def most(values: Any) -> float:
        whole = float(values.max())
        if whole < math.inf:
            return whole
        finite = values[values < math.inf]
        return float(finite.max()) if len(finite) > 0 else math.nan

    return most(errors), most(sizes)


def _place_of(frame: Any) -> str:
    """Empty if a library compares for its own reasons. Triton's assert_close does so for its caller."""
    if frame.f_globals.get("__name__") == "triton.testing":
        frame = frame.f_back
    lines = []
    while frame is not None and not is_installed(frame.f_code.co_filename):
        lines.append(f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}")
        frame = frame.f_back
    return " from ".join(lines)


class Comparisons:
    def __init__(self) -> None:
        self.begin()

    def begin(self) -> None:
        self.passed: list[Comparison] = []
        self._unwritten = ""

    def finding(self, expects_zeros: bool) -> str:
        """Of the test since begin(). To expect zeros is fine beside a comparison that tells more."""
        if self._unwritten:
            return self._unwritten
        telling = {each.place for each in self.passed if not each.admits_zeros()}
        for each in self.passed:
            # One line may compare many outputs in turn, of which some are small.
            if each.largest > 0 and each.place not in telling:
                return (f"vacuous: zeros would pass the comparison at {each.place}, whose largest value is "
                        f"{each.largest:.3g} with atol={each.atol:g} and rtol={each.rtol:g}; "
                        f"its error was {each.error:.3g}")
            if each.largest == 0 < each.error and each.place not in telling and not expects_zeros:
                return (f"vacuous: zeros would pass the comparison at {each.place} on either side; "
                        "if it is meant to expect zeros, mark the test with pytest.mark.expects_zeros")
        if self.passed and not telling and not expects_zeros:
            return (f"vacuous: all that it expects is zero, as at {self.passed[0].place}; "
                    "if that is meant, mark it with pytest.mark.expects_zeros")
        return ""

    def watch_torch(self, torch: Any) -> None:
        replace(torch, "allclose", self._watched(torch.allclose, ["input", "other", "rtol", "atol"], (1e-5, 1e-8)))
        replace(torch.Tensor, "allclose",
                self._watched(torch.Tensor.allclose, ["self", "other", "rtol", "atol"], (1e-5, 1e-8)))
        replace(torch.testing, "assert_close", self._watched(torch.testing.assert_close, ["actual", "expected"], None))

    def watch_numpy(self, numpy: Any) -> None:
        numpy.allclose = self._watched(numpy.allclose, ["a", "b", "rtol", "atol"], (1e-5, 1e-8))

    def watch_numpy_testing(self, testing: Any) -> None:
        names = ["actual", "desired", "rtol", "atol"]
        testing.assert_allclose = self._watched(testing.assert_allclose, names, (1e-7, 0))
        for name, decimal in [("assert_array_almost_equal", 6), ("assert_almost_equal", 7)]:
            names = list(inspect.signature(getattr(testing, name)).parameters)[:3]
            setattr(testing, name, self._watched(getattr(testing, name), names, (0, 1.5 * 10 ** -decimal)))

    def _watched(self, compare: Callable[..., Any], names: list[str],
                 defaults: tuple[float, float] | None) -> Callable[..., Any]:
        @functools.wraps(compare)
        def call(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True  # noqa: F841
            if not (place := _place_of(sys._getframe(1))):
                return compare(*args, **kwargs)
            given = {**dict(zip(names, args)), **kwargs}
            has_passed = False
            try:
                result = compare(*args, **kwargs)
                has_passed = result is None or bool(result)
                return result
            finally:
                try:
                    for actual, expected in _pairs(given[names[0]], given[names[1]]):
                        self._note(place, actual, expected, given, defaults, has_passed)
                except Exception:  # They are of a kind that cannot be measured, which must not fail the test.
                    pass

        return call

    def _note(self, place: str, actual: Any, expected: Any, given: dict[str, Any], defaults: tuple[float, float] | None,
              has_passed: bool) -> None:
        if not has_passed or given.get("equal_nan"):
            for tensor in filter(_is_tensor, (actual, expected)):
                if is_plain(tensor) and (count := count_poison(tensor)) and not self._unwritten:
                    self._unwritten = (f"unwritten: {count:,} of the {tensor.numel():,} elements compared at {place} "
                                       "still hold the poison of torch.empty")
        measured = _measure(actual, expected) if has_passed else None
        if measured is None:
            return
        rtol, atol = _TORCH_TOLERANCES.get(str(expected.dtype), (0, 0)) if defaults is None else defaults
        if "decimal" in given:
            atol = 1.5 * 10 ** -given["decimal"]
        rtol, atol = (float(usual if given.get(name) is None else given[name])
                      for name, usual in [("rtol", rtol), ("atol", atol)])
        self.passed.append(Comparison(place, measured[0], measured[1], rtol, atol))
