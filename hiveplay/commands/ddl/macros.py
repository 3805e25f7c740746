"""CREATE and DROP TEMPORARY MACRO. The planner expands the calls."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.commands.context import Context
from hiveplay.commands.ddl.expressions import walk
from hiveplay.commands.ddl.table_checks import check_not_virtual
from hiveplay.commands.dispatch import handles
from hiveplay.commands.result import Result
from hiveplay.errors import SemanticError
from hiveplay.java.to_string import java_list
from hiveplay.syntax.statements import CreateMacro, DropMacro
from hiveplay.syntax.tree import Call, Name


@handles(CreateMacro)
def create_macro(statement: CreateMacro, context: Context) -> Result:
    from hiveplay.java.hashes import hash_map_order, string_hash
    from hiveplay.planner.binder.statements import bind_expression

    macro = statement.macro
    declared = [parameter.name for parameter in macro.parameters]
    check_not_virtual(declared)
    # Hive compares the names in the body as they were written.
    used = dict.fromkeys([node.span.text.strip("`") for node in walk(macro.body) if isinstance(node, Name)])
    if declared and set(declared) != set(used):
        found = java_list(hash_map_order(used, string_hash))
        raise SemanticError(
            f"Expected columns {java_list(dict.fromkeys(declared))} but found {found}",
            hint="A macro's body must use each parameter and nothing else, in lower case.",
        )
    if len(set(declared)) != len(declared):
        raise SemanticError(f"At least one parameter name was used more than once {java_list(declared)}")
    bind_expression(macro.body, macro.parameters, context.planning())
    called = {node.name for node in walk(macro.body) if isinstance(node, Call)}
    earlier = {name: known for name, known in context.macros.items() if name in called}
    context.macros[macro.name] = replace(macro, earlier=earlier)
    return Result()


@handles(DropMacro)
def drop_macro(statement: DropMacro, context: Context) -> Result:
    is_lenient = statement.if_exists or context.settings.flag("hive.exec.drop.ignorenonexistent")
    if not (context.macros.pop(statement.name, None) or is_lenient or context.functions.find(statement.name)):
        raise SemanticError(f"Invalid function {statement.name}", 10011)
    return Result()
