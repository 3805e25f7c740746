"""SHOW CONF."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.result import Result, ResultKind
from hiveplay.conf.settings import known_settings
from hiveplay.datatypes.types import STRING, Field
from hiveplay.errors import ExecutionError
from hiveplay.syntax.listings import ShowConf


@handles(ShowConf)
def show_conf(statement: ShowConf, context: Context) -> Result:
    """Give a stock Hive's default and the type. Of Hive's description, only the choices are known."""
    known = known_settings().get(statement.key)
    if known is None:
        raise ExecutionError("DDLTask", f"invalid configuration name {statement.key}")
    choices = f"Expects one of [{known.choices}]." if known.choices else ""
    columns = [Field(name, STRING) for name in ("default", "type", "desc")]
    return Result(ResultKind.ROWS, columns, [(known.default or "", known.type, choices)])
