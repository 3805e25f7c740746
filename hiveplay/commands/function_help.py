"""SHOW FUNCTIONS and DESCRIBE FUNCTION."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.functions.documentation import read_doc, synonyms
from hiveplay.functions.registry import builtin
from hiveplay.java.exceptions import JavaError
from hiveplay.java.regexes import compile_regex
from hiveplay.result import Result
from hiveplay.syntax.statements import DescribeFunction, ShowFunctions

#: The name of both statements' one column.
_HEADER = "tab_name"


@handles(ShowFunctions)
def show_functions(statement: ShowFunctions, context: Context) -> Result:
    names = context.functions.names()
    if statement.pattern is not None:
        patterns = [statement.pattern]
        if statement.like:
            patterns = ["(?i)" + part.replace("*", ".*") for part in statement.pattern.strip().split("|")]
        names = [name for name in names if any(_matches(pattern, name) for pattern in patterns)]
    return Result.of_lines(names, name=_HEADER)


def _matches(pattern: str, name: str) -> bool:
    """For Hive, an invalid pattern is one that matches nothing."""
    try:
        return compile_regex(pattern).fullmatch(name) is not None
    except JavaError:
        return False


@handles(DescribeFunction)
def describe_function(statement: DescribeFunction, context: Context) -> Result:
    name = statement.name
    function = context.functions.find_documented(name)
    if function is None:
        return Result.of_lines([f"Function '{name}' does not exist."], name=_HEADER)
    doc = read_doc(function.doc)
    lines = [
        f"{name} - {doc.description}" if function.doc else f"There is no documentation for function '{name}'"
    ]
    if statement.extended:
        lines += doc.details
        is_builtin = function is builtin(name.lower())
        if is_builtin and (others := synonyms(name.lower())):
            lines.append(f"Synonyms: {', '.join(others)}")
        for example in doc.examples:
            lines += ["Example:", *[f"  {line}" for line in example.lines()]]
        is_permanent = name.lower() not in context.functions.own
        lines.append(
            f"Function type:{'BUILTIN' if is_builtin else 'PERSISTENT' if is_permanent else 'TEMPORARY'}"
        )
    return Result.of_lines(lines, name=_HEADER)
