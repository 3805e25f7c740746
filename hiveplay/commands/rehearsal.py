"""Tries statements out on a scratch copy of the catalog, where they read no data and change nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from hiveplay.catalog.dry_run import DryWarehouse, NoData
from hiveplay.commands.context import Context
from hiveplay.commands.session.functions import SessionFunctions


@contextmanager
def rehearsing(context: Context) -> Iterator[Context]:
    """Give a copy of the context. The block ends, without an error, where a statement would need data."""
    assert isinstance(context.functions, SessionFunctions)
    with closing(DryWarehouse.copy_of(context.warehouse)) as scratch, suppress(NoData):
        rehearsal = Context(scratch, context.settings, database=context.database, macros=dict(context.macros))
        rehearsal.functions = context.functions.copy(rehearsal)
        yield rehearsal
