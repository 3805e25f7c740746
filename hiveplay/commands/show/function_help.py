"""SHOW FUNCTIONS and DESCRIBE FUNCTION."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.result import Result
from hiveplay.commands.show.patterns import matches, names_like
from hiveplay.functions.documentation import read_doc, synonyms
from hiveplay.functions.registry import builtin
from hiveplay.syntax.listings import DescribeFunction, ShowFunctions

#: The name of both statements' one column.
_HEADER = "tab_name"


@handles(ShowFunctions)
def show_functions(statement: ShowFunctions, context: Context) -> Result:
    names = sorted({*context.functions.names(), *context.macros})
    if statement.like:
        names = names_like(names, statement.pattern, context)
    elif statement.pattern is not None:
        names = [name for name in names if matches(statement.pattern, name)]
    return Result.of_lines(names, name=_HEADER)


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
