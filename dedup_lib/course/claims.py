"""A finding, stated so that it can fail: expected beside measured, with a tolerance from the statistics."""

from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from IPython.display import display
from scipy import stats

# The chance that one true statistical claim fails. With up to 200, the course fails on under 1 seed in 1,000.
RISK = 5e-6
ADVICE = (
    "If you changed this cell or one above it, you may have found where the claim stops being true. "
    "Undo the edit to go on.\nIf not, an earlier cell may be out of date: choose Run > Run All Above "
    "Selected Cell, and then run this one again."
)


class ClaimFailed(AssertionError):
    """What was measured is not what was expected."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would only lead into this file."""
        return [f"ClaimFailed: {self}", ADVICE]


class Finding(NamedTuple):
    claim: str
    source: str
    guards: str = ""


class Claims:
    """Each method shows one finding, and raises `ClaimFailed` if it does not hold.

    All take arrays as well as numbers. Then every point must hold, and the points share the risk.
    `source` says where the expected value comes from. A claim that chance could sway also names the mistake
    that it `guards` against, which `tests/plant_mistakes.py` makes on purpose.
    """

    def __call__(
        self, statement: str, measured: Any, expected: Any, *, tolerance: float | None = None, **about: str
    ) -> None:
        """The two are equal or, if a `tolerance` is given, that close."""
        finding = Finding(statement, **about)
        if tolerance is not None:
            _within(finding, measured, expected, expected - np.float64(tolerance), None)
            return
        is_array = any(isinstance(values, np.ndarray | pd.Series) for values in (measured, expected))
        holds = np.array_equal(measured, expected) if is_array else measured == expected
        shown = "the same" if holds and _brief(measured).endswith("…") else _brief(measured)
        _show(finding, _brief(expected), shown, "exact", bool(holds))

    def at_least(self, statement: str, measured: Any, bound: Any, **about: str) -> None:
        """A floor."""
        _within(Finding(statement, **about), measured, bound, bound, np.inf, "at least ")

    def at_most(self, statement: str, measured: Any, bound: Any, **about: str) -> None:
        """A ceiling."""
        _within(Finding(statement, **about), measured, bound, -np.inf, bound, "at most ")

    def rate(
        self, statement: str, hits: Any, trials: Any, expected: Any, *, side: str = "both", **about: str
    ) -> None:
        """`hits` among independent `trials` fit the chance `expected`, by the exact binomial test.

        With `side="at most"` or `"at least"`, `expected` is only a bound on the chance.
        """
        hits, trials, expected = np.broadcast_arrays(hits, trials, expected)
        low, high = np.divide(stats.binom.interval(1 - RISK / max(hits.size, 1), trials, expected), trials)
        _within(Finding(statement, **about), hits / trials, expected, *_limits(low, high, side))

    def mean(self, statement: str, samples: Any, expected: Any, *, side: str = "both", **about: str) -> None:
        """Independent `samples` (along the last axis) average `expected`, by Student's t-test.

        The test needs a bell-shaped mean: take many samples, and use `rate` for rare events.
        """
        samples = np.asarray(samples, float)
        means, count = samples.mean(-1), samples.shape[-1]
        margin = stats.t.isf(RISK / 2 / means.size, count - 1) * samples.std(-1, ddof=1) / count**0.5
        limits = _limits(expected - margin, expected + margin, side)
        _within(Finding(statement, **about), means, expected, *limits)


claim = Claims()


def interval(hits: Any, trials: Any, confidence: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's confidence interval for a rate. It stays sensible at 0 hits and at all of them."""
    rate, z = np.divide(hits, trials), stats.norm.isf((1 - confidence) / 2)
    pull = z**2 / np.asarray(trials, float)
    centre, margin = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip((centre - margin) / (1 + pull), 0, rate), np.clip((centre + margin) / (1 + pull), rate, 1)


def _limits(low: Any, high: Any, side: str) -> tuple[Any, Any, str]:
    return {
        "both": (low, high, ""),
        "at most": (-np.inf, high, "at most "),
        "at least": (low, np.inf, "at least "),
    }[side]


def _within(finding: Finding, measured: Any, expected: Any, low: Any, high: Any, bound: str = "") -> None:
    """Judge every point, and show one that fails, or else the one furthest from what was expected."""
    high = 2 * np.asarray(expected) - low if high is None else high
    points = np.broadcast_arrays(*(np.asarray(x, float) for x in (measured, expected, low, high)))
    measured, expected, low, high = (values.ravel() for values in points)
    if not len(measured):
        raise ClaimFailed(f"{finding.claim}: nothing was measured")
    holds = (low <= measured) & (measured <= high)
    excess = {"": abs(measured - expected), "at most ": measured - expected}.get(bound, expected - measured)
    scale = np.maximum(abs(expected) if bound else high - low, 1e-12)
    worst = int(np.argmax(np.where(holds, (excess / scale).round(6), np.inf)))
    allowed = f"{_brief(low[worst])} to {_brief(high[worst])}"
    if bound:
        allowed = f"up to {_brief(high[worst])}" if bound == "at most " else f"from {_brief(low[worst])}"
    if len(measured) > 1:
        allowed += f"; the furthest of {len(measured):,} points"
    _show(finding, bound + _brief(expected[worst]), _brief(measured[worst]), allowed, holds.all())


def _brief(value: Any) -> str:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{round(value):,}" if 1000 <= abs(value) < np.inf else f"{value:.4g}"
    text = repr(sorted(value) if isinstance(value, set | frozenset) else value)
    return text if len(text) <= 60 else f"{text[:40].rsplit(' ', 1)[0]} …"


def _show(finding: Finding, expected: str, measured: str, tolerance: str, holds: bool) -> None:
    record = finding._asdict() | {"expected": expected, "measured": measured}
    record |= {"tolerance": tolerance, "verdict": "holds" if holds else "fails"}
    is_plain = tolerance in ("exact", expected.replace("at least", "from").replace("at most", "up to"))
    allowed = "" if is_plain else f" (allowed: {tolerance})"
    headline = f"{'✓' if holds else '✗'} {finding.claim}"
    details = [f"expected {expected} ({finding.source}), measured {measured}{allowed}"]
    details += [f"guards against: {finding.guards}"] if finding.guards else []
    html = (
        f'<div style="border-left:4px solid {"#009E73" if holds else "#D55E00"};padding:2px 10px">'
        f"<b>{escape(headline)}</b><br>{'<br>'.join(map(escape, details))}</div>"
    )
    text = "\n  ".join([headline, *details])
    display({"text/plain": text, "text/html": html}, metadata={"claim": record}, raw=True)
    if not holds:
        raise ClaimFailed(f"{finding.claim}: {details[0]}")
