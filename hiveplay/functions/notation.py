"""The ways in which a call prints in a plan, for a function's `display`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

Display: TypeAlias = Callable[[Sequence[str]], str]


def operator(symbol: str) -> Display:
    """Print `(a + b)`, `(a and b and c)` or `(- a)`."""
    return lambda operands: (
        f"({f' {symbol} '.join(operands)})" if operands[1:] else f"({symbol} {operands[0]})"
    )


def postfix(words: str) -> Display:
    """Print `a is null`."""
    return lambda operands: f"{operands[0]} {words}"


def compact(name: str) -> Display:
    """Print `name(a,b)`, without spaces."""
    return lambda operands: f"{name}({','.join(operands)})"
