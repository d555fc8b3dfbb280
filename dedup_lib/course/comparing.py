"""Whether an answer is the expected one. Its value counts, and its type does not."""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Expected:
    """For a case with many right results: what they are like, and a test of one."""

    description: str
    test: Callable[[Any], Any]


def about(value: float, margin: float) -> Expected:
    """Any number within `margin` of `value`."""
    return Expected(f"{value:,.6g} ± {margin:,.3g}", lambda result: agrees(result, value, margin))


def agrees(result: Any, expected: Any, tolerance: float = 1e-9) -> bool:
    """Compare numbers by value, a list with any sequence, and a set with any collection of its members.

    >>> agrees(np.array([3, 1]), [3, 1]), agrees([3, 1], {1, 3}), agrees([1, 3], [3, 1]), agrees("3", 3)
    (True, True, False, False)
    >>> agrees({1, 3}, [1, 3])
    False
    """
    try:
        if isinstance(expected, Expected):
            return bool(expected.test(result))
        if isinstance(expected, str | bytes | Mapping | None):
            return bool(result == expected)
        if isinstance(expected, Set):
            members = list(map(plain, result))
            return not isinstance(result, str) and len(members) == len(expected) and set(members) == expected
        if isinstance(expected, Iterable):
            pairs = zip(result, expected, strict=True)
            is_sequence = not isinstance(result, str | set | frozenset)  # a set is in order only by luck
            return is_sequence and all(agrees(*pair, tolerance) for pair in pairs)
        number: Any = plain(result)
        if isinstance(number, Number) and isinstance(plain(expected), Number):
            return math.isclose(number, expected, rel_tol=1e-12, abs_tol=tolerance)  # type: ignore[arg-type]
        return bool(result == expected)
    except (TypeError, ValueError, AttributeError, LookupError):  # a result of quite another shape
        return False


def plain(value: Any) -> Any:
    """NumPy's and pandas's values as Python's, and lists as tuples, so that they can be members of a set."""
    value = _in_python(value)
    return tuple(map(plain, value)) if isinstance(value, list | tuple) else value


def brief(value: Any, width: int = 120) -> str:
    """A value on one short line."""
    if isinstance(value, pd.DataFrame):
        return f"a table of {len(value):,} rows, with the columns {brief(list(value.columns))}"
    if type(value).__module__.startswith("redis"):
        return "client"  # its repr would show the password
    text = " ".join(repr(_in_python(value)).splitlines())
    return text if len(text) <= width else text[:width] + " …"


def _in_python(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic | pd.Series) else value
