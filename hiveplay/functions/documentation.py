"""Reads a function's docstring: a description, then examples of a `> statement;` and the rows it prints."""

from __future__ import annotations

import re
from dataclasses import dataclass

from hiveplay.functions.registry import builtins

_EXAMPLE_START = re.compile(r"^> ", re.MULTILINE)
_STATEMENT_END = re.compile(r";$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    statement: str
    rows: list[str]

    def lines(self) -> list[str]:
        return [*f"> {self.statement};".split("\n"), *self.rows]


@dataclass(frozen=True)
class Doc:
    description: str
    #: Any further paragraphs.
    details: list[str]
    examples: list[Example]


def read_doc(text: str) -> Doc:
    prose, *blocks = _EXAMPLE_START.split(text)
    examples = []
    for block in blocks:
        statement, *output = _STATEMENT_END.split(block, maxsplit=1)
        examples.append(Example(statement.strip(), "".join(output).rstrip("\n").splitlines()))
    description, *details = [" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n")]
    return Doc(description, details, examples)


def synonyms(name: str) -> list[str]:
    """Return a built-in function's other names."""
    functions = builtins()
    return sorted(
        other for other in functions if other != name and functions[other].bind is functions[name].bind
    )
