"""SHOW FUNCTIONS and DESCRIBE FUNCTION."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.functions.documentation import read_doc, synonyms
from hiveplay.functions.registry import builtin
from hiveplay.java.exceptions import JavaError
from hiveplay.java.regexes import compile_regex
from hiveplay.result import Result
from hiveplay.syntax.listings import DescribeFunction, ShowFunctions

#: The name of both statements' one column.
_HEADER = "tab_name"


@handles(ShowFunctions)
def show_functions(statement: ShowFunctions, context: Context) -> Result:
    names = sorted({*context.functions.names(), *context.macros})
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
    name, key = statement.name, statement.name.lower()
    function = None if key in context.macros else context.functions.find_documented(key)
    if function is None and key not in context.macros:
        return Result.of_lines([f"Function '{name}' does not exist."], name=_HEADER)
    doc = read_doc(function.doc if function else "")
    lines = [
        f"{name} - {doc.description}"
        if doc.description
        else f"There is no documentation for function '{name}'"
    ]
    if statement.extended:
        is_temporary = key in context.macros or key in context.functions.own
        kind = "TEMPORARY" if is_temporary else "BUILTIN" if builtin(key) else "PERSISTENT"
        lines += doc.details
        if kind == "BUILTIN" and (others := synonyms(key)):
            lines.append(f"Synonyms: {', '.join(others)}")
        for example in doc.examples:
            lines += ["Example:", *[f"  {line}" for line in example.lines()]]
        lines.append(f"Function type:{kind}")
    return Result.of_lines(lines, name=_HEADER)
