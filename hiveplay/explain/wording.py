"""Values and expressions as a person would write them, and text that fits a terminal.

Whatever comes from the user's data or SQL passes through `plain`, so that it cannot move the cursor.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess
from hiveplay.plan.operators import Operator

WIDTH = 80
#: A generated expression is cut after so many characters.
LONGEST_SQL = 400
_VALUE_WIDTH = 40

# Control characters, line and paragraph separators, what turns the direction of writing, and lone surrogates.
_PARENTHESIS_OR_STRING = re.compile(r"""'[^']{0,2000}'|"[^"]{0,2000}"|[()]""")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_NEEDS_QUOTES = re.compile(r"^$|^NULL$|^\s|\s$|[,()']|\s\s")


def plain(text: str) -> str:
    """Spell out the characters that a terminal would obey or hide."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(sql: str) -> str:
    return plain(" ".join([line.strip() for line in sql.split("\n") if line.strip()]))


def clip(text: str, width: int) -> str:
    # No character but a combining one is narrower than a column, so little of a huge text needs measuring.
    head = text[: 4 * width + 4]
    return text if head == text and cell_len(text) <= width else set_cell_size(head, width - 1).rstrip() + "…"


def pad(text: str, width: int) -> str:
    return set_cell_size(clip(text, width), width)


def wrap(text: str, first: str = "", rest: str | None = None) -> list[str]:
    """Break text into lines after the prefix `first`, and after `rest` from the second line on."""
    rest = " " * (len(first) + 2) if rest is None else rest
    room = max(WIDTH - max(len(first), len(rest)), 30)
    lines = [""]
    # An arrow stays with the word that it points at, and a name with its value.
    for word in re.findall(r" *(?:→ )?[^ ]+(?: = [^ ]+)?", text):
        if lines[-1] and cell_len(lines[-1] + word) > room:
            lines.append("")
        *full, lines[-1] = chop_cells(lines[-1] + word if lines[-1] else word.lstrip(" "), room)
        lines[-1:-1] = full
    return [(rest if number else first) + line for number, line in enumerate(lines)]


def counted(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """Join the first few of `total` items."""
    left = (len(items) if total is None else total) - len(items[:most])
    return ", ".join(items[:most]) + (f" and {left:,} more" if left else "")


def shown(value: Value, type: HiveType) -> str:
    """Print a value as a result does, but in quotes where text could be misread."""
    text = format_value(value, type)[: 5 * _VALUE_WIDTH]
    short = clip(plain(text), _VALUE_WIDTH)
    return f"'{short}'" if type.is_text and value is not None and _NEEDS_QUOTES.search(text) else short


def literal(value: Value, type: HiveType) -> str:
    text = shown(value, type)
    is_bare = value is None or type.is_numeric or type.name == "boolean" or not type.is_primitive
    return text if is_bare or text.startswith("'") else f"'{text}'"


def labels(operator: Operator) -> dict[str, str]:
    """Return the user's name for each column of an operator's output."""
    return {slot.name: one_line(slot.label or slot.name) for slot in operator.schema}


def sql(
    expression: Expression,
    names: Mapping[str, str],
    constant: Callable[[Value, HiveType], str] = literal,
) -> str:
    """Write an expression out with `names` for its columns."""
    return bare(sql_operand(expression, names, constant))


def sql_operand(
    expression: Expression, names: Mapping[str, str], constant: Callable[[Value, HiveType], str]
) -> str:
    """Do as `sql`, but keep the parentheses that the text needs inside another expression."""

    def write(part: Expression) -> str:
        match part:
            case Column(name):
                return names.get(name, name)
            case Constant(value):
                return constant(value, part.type)
            case Cast(operand):
                return f"CAST({bare(write(operand))} AS {part.type})"
            case FieldAccess(operand):
                return f"{write(operand)}.{plain(part.name)}"
        operands = [write(operand) for operand in part.operands]
        if not isinstance(part, Call):
            return part.shown(operands)
        if part.name in ("and", "or"):
            inner = [
                text if _is_logic(o) else bare(text) for o, text in zip(part.operands, operands, strict=True)
            ]
            text = f"({f' {part.name.upper()} '.join(inner)})"
        elif part.function.display:
            text = part.function.display(operands)
        else:
            text = f"{part.name}({', '.join([bare(operand) for operand in operands])})"
        return text if len(text) <= LONGEST_SQL else text[:LONGEST_SQL] + "…"

    return write(expression)


def _is_logic(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.name in ("and", "or")


def bare(text: str) -> str:
    """Remove a pair of parentheses that encloses all of the text."""
    depth = 0
    for mark in _PARENTHESIS_OR_STRING.finditer(text if text.startswith("(") else ""):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth:
            return text[1:-1] if mark.end() == len(text) else text
    return text


def change(title: str, old: str, new: str) -> list[str]:
    """Show a text before and after, less a long shared start that would hide the difference."""
    pairs = enumerate(zip(old, new, strict=False))
    shared = next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
    start = old.rfind(" ", 0, shared - WIDTH // 4) if shared > WIDTH // 2 else -1
    if start >= 0:
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return [f"  ~ {title}  {old}", f"    {'→':>{len(title)}}  {new}"]
