"""Which tables are transactional, and what Hive demands of their definitions."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog.acid import is_full_acid, is_transactional
from hiveplay.catalog.model import Table, TableKind
from hiveplay.catalog.storage import ORC_INPUT
from hiveplay.conf.settings import Settings
from hiveplay.errors import SemanticError

_SWITCH, _KIND = "transactional", "transactional_properties"
TRANSACTIONS_HINT = (
    "If your cluster has transactions, SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager."
)


def has_transactions(settings: Settings) -> bool:
    return (settings.get("hive.txn.manager") or "").endswith("DbTxnManager")


def with_default_transactions(table: Table, settings: Settings) -> Table:
    """Make a new managed table transactional where the settings say so, as those of HDP 3 and CDP do."""
    if table.kind is not TableKind.MANAGED or table.is_temporary or _SWITCH in table.properties:
        return table
    wants_acid = settings.flag("metastore.create.as.acid") or settings.flag("hive.create.as.acid")
    acid = replace(table, properties=table.properties | {_SWITCH: "true", _KIND: "default"})
    if wants_acid and has_transactions(settings) and not transaction_problem(acid):
        return acid
    if settings.flag("hive.create.as.insert.only"):
        return replace(table, properties=acid.properties | {_KIND: "insert_only"})
    return table


def normalised(table: Table) -> Table:
    """Spell the two properties as the metastore does."""
    if not is_transactional(table):
        return table
    others = {key: value for key, value in table.properties.items() if key.lower() != _SWITCH}
    return replace(table, properties={_KIND: "default", **others, _SWITCH: "true"})


def check_transaction_manager(table: Table, statement: str, settings: Settings) -> None:
    if is_transactional(table) and not has_transactions(settings):
        raise SemanticError(
            f"This command is not allowed on an ACID table {table.qualified_name} with a non-ACID "
            f"transaction manager. Failed command: {statement.strip().splitlines()[0]}",
            10265,
            hint=TRANSACTIONS_HINT,
        )


def transaction_problem(table: Table) -> str | None:
    name, kind = table.qualified_name, table.properties.get(_KIND, "default")
    if table.properties.get(_SWITCH, "false").lower() not in ("true", "false"):
        return f"'transactional' property of TBLPROPERTIES may only have value 'true': {name}"
    if not is_transactional(table):
        return None
    if kind.lower() not in ("default", "insert_only"):
        problem = f"unknown value {kind} for transactional_properties"
        return f"Invalid transactional properties specified for {name} with the error {problem}"
    if is_full_acid(table) and table.storage.input_format != ORC_INPUT:
        return f"The table must be stored using an ACID compliant format (such as ORC): {name}"
    if table.kind is TableKind.EXTERNAL:
        return f"{name} cannot be declared transactional because it's an external table"
    if is_full_acid(table) and table.buckets and table.buckets.sorted_by:
        return f"Table {name} cannot support full ACID functionality since it is sorted."
    return None


def alteration_problem(old: Table, new: Table) -> str | None:
    if is_transactional(old) and not is_transactional(new):
        return f"TBLPROPERTIES with 'transactional'='true' cannot be unset: {old.qualified_name}"
    if is_transactional(old) and is_full_acid(old) != is_full_acid(new):
        return "TBLPROPERTIES with 'transactional_properties' cannot be altered after the table is created"
    return transaction_problem(new)
