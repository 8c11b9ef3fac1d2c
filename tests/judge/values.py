"""The judge's own comparison of values, which shares nothing with Circlet's."""

from typing import Any

import numpy as np

from .model_file import is_quantised

RELATIVE_ERROR = {"float16": 2e-3}
USUAL_RELATIVE_ERROR = 1e-4


def allowed_error(expected: np.ndarray, relative: float | None) -> np.ndarray:
    """A share of each element, plus that share of the median, which one huge element cannot raise."""
    sizes = np.abs(expected).astype(np.float64)
    telling = sizes[np.isfinite(sizes) & (sizes > 0)]
    typical = float(np.quantile(telling, 0.5, method="lower")) if telling.size else 0.0
    return (relative or RELATIVE_ERROR.get(expected.dtype.name, USUAL_RELATIVE_ERROR)) * (sizes + typical + 0.1)


def difference(found: np.ndarray, expected: np.ndarray, steps: int = 0, relative: float | None = None) -> str | None:
    """Integers may be `steps` apart. `relative` replaces the error that is usual for a type of float."""
    if found.dtype != expected.dtype or found.shape != expected.shape:
        return f"{found.dtype} {list(found.shape)} for {expected.dtype} {list(expected.shape)}"
    close = found == expected
    with np.errstate(all="ignore"):
        if expected.dtype.kind in "fc":
            error = np.abs(found.astype(np.complex128) - expected)
            close |= np.isfinite(expected) & (error <= allowed_error(expected, relative))
            close |= np.isnan(found) & np.isnan(expected)
        elif steps:
            close |= np.abs(found.astype(np.int64) - expected) <= steps
        wrong = np.flatnonzero(~close)
        if wrong.size == 0:
            return None
        a, b = found.ravel()[wrong], expected.ravel()[wrong]
        worst = np.argmax(np.abs(a.astype(np.complex128) - b))
    return f"{wrong.size} of {found.size} differ, such as {a[worst]!s} for {b[worst]!s} at {wrong[worst]}"


def differences(found: list[np.ndarray], expected: list[np.ndarray], tensors: list[Any], steps: int = 1) -> str | None:
    """The first difference among outputs. Those whose tensor is quantised may be `steps` apart."""
    if len(found) != len(expected):
        return f"{len(found)} outputs for {len(expected)}"
    for position, (a, b, tensor) in enumerate(zip(found, expected, tensors, strict=True)):
        if text := difference(a, b, steps if is_quantised(tensor) else 0):
            return f"output {position}: {text}"
    return None
