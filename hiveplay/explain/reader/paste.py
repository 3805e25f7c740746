"""Finds a plan's own lines in what a person pasted, and arranges them by their indentation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hiveplay.conf import limits
from hiveplay.errors import CommandError

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
#: What a client puts before every line: Beeline's border, a quotation's mark, a row's number, a CSV quote.
_MARGIN = r"(?:> ?)*(?:\d+\t)?(?:(?P<border> *\|)|(?P<quote>[\"']))?"
_HEADING = r"STAGE DEPENDENCIES:|Plan (?:not )?optimized by CBO|Vertex dependency in"
#: Where reading can start if the headings were not copied.
_BODY = (
    r"STAGE PLANS:|Stage: Stage-\d|Stage-\d+[ |\"']*$"
    r"|(?:Map|Reduce) Operator Tree:|TableScan|[\w ]+ \[[A-Z]+_\d"
)
_START = re.compile(rf"{_MARGIN}[ \t]*(?:<-)?(?:{_HEADING}|{_BODY})")
#: The lines of a plan that are not indented.
_TOP = re.compile(rf"{_HEADING}|{_BODY}|Stage-\d|(?:Map|Reducer|Union) \d+ <- |<-")
_FIRST_HEADING = re.compile(r"STAGE DEPENDENCIES:|Plan (?:not )?optimized by CBO")


@dataclass(eq=False)
class Line:
    text: str
    children: list[Line] = field(default_factory=list)

    def walk(self) -> Iterator[Line]:
        pending = [self]
        while pending:
            line = pending.pop()
            yield line
            pending.extend(reversed(line.children))


@dataclass
class Outline:
    top: Line
    #: Whether another plan follows, which is left out.
    has_more: bool = False
    is_indented: bool = False


def outline(text: str, origin: str) -> Outline:
    lines = re.split(r"\r*\n|\r", _COLOUR.sub("", text).removeprefix("\ufeff").replace("\xa0", " "))
    start = next(((n, found) for n, line in enumerate(lines) if (found := _START.match(line[:400]))), None)
    if start is None:
        raise CommandError(f"{origin} holds no plan of Hive's", hint=_advice(text))
    own = (
        _bordered(lines[start[0] :])
        if start[1]["border"]
        else _unquoted(lines[start[0] :], start[1]["quote"])
    )
    result = Outline(Line(""))
    open_lines, margin = [(-1, result.top)], None
    for line in own:
        # Before Hive 2.1, the short form drew bars in its indentation.
        content = line.lstrip(" \t|")
        indent = len(line[: len(line) - len(content)].expandtabs(4))
        if not (content := content.rstrip()):
            continue
        if margin is None:
            margin = indent if _FIRST_HEADING.match(content) else 0
        elif _FIRST_HEADING.match(content) and len(result.top.children) > 1:
            result.has_more = True
            break
        if indent <= margin and not _TOP.match(content):
            continue
        result.is_indented |= indent > margin
        # An arrow is part of the indentation, and a reference to what came before has a space too many.
        indent += 2 * content.startswith("<-") - content.startswith("Please refer")
        while open_lines[-1][0] >= indent:
            open_lines.pop()
        open_lines[-1][1].children.append(entry := Line(content))
        open_lines.append((indent, entry))
        limits.PLAN_DEPTH.check(len(open_lines))
    return result


def _bordered(lines: list[str]) -> Iterator[str]:
    """Yield the cells of Beeline's table. A row that the terminal wrapped goes on in the next lines."""
    parts: list[str] = []
    for line in lines:
        line = line.lstrip("> ") if not parts or line.lstrip("> ").startswith(("|", "+-")) else line
        if line.startswith(("| ", "+-")) and parts:
            yield "".join(parts)[2:]
            parts = []
        if line.startswith("|") or parts:
            parts.append(line)
        if parts and line.rstrip().endswith("|"):
            cell, parts = "".join(parts).rstrip()[2:-1], []
            yield "" if cell.strip() == "Explain" else cell
    yield "".join(parts)[2:]


def _unquoted(lines: list[str], quote: str | None) -> Iterator[str]:
    """CSV quotes every line, or just those with a comma."""
    for line in lines:
        line = re.sub(r"^(?:> ?)*(?:\d+\t)?", "", line)
        mark = quote or '"'
        if len(line) > 1 and line[0] == mark == line[-1]:
            line = line[1:-1].replace('""', '"') if mark == '"' else line[1:-1]
        yield line


def _advice(text: str) -> str:
    if re.search(r'\{"(?:input_tables|input_partitions|STAGE |optimizedSQL|cboInfo|CBOPlan)', text):
        return "This is the JSON of EXPLAIN FORMATTED or DEPENDENCY. Run a plain EXPLAIN."
    if "== Physical Plan ==" in text:
        return "This is a plan of Spark SQL's."
    return "Give it what EXPLAIN printed, from 'STAGE DEPENDENCIES:' or 'Plan optimized by CBO.' on."
