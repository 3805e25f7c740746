"""The lines of DESCRIBE FORMATTED, in Hive's layout: cells parted by tabs and padded to 20 characters."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hiveplay.catalog.model import Constraint, Partition, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.table_checks import has_catalog_schema
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import STRING, ArrayType, Field, HiveType, MapType, StructType
from hiveplay.java.to_string import escape_java, java_list
from hiveplay.java.utf16 import to_units

FROM_DESERIALIZER = "from deserializer"
COLUMN_HEADER = ("col_name", "data_type", "comment")

#: The kinds of constraints in the order that they print, each with its heading.
CONSTRAINT_HEADINGS = {
    "PRIMARY KEY": "Primary Key",
    "FOREIGN KEY": "Foreign Keys",
    "UNIQUE": "Unique Constraints",
    "NOT NULL": "Not Null Constraints",
    "DEFAULT": "Default Constraints",
    "CHECK": "Check Constraints",
}


def fetched(lines: Sequence[str], names: Sequence[str], context: Context) -> Result:
    """Cut lines into rows as Hive does, which writes such answers to a file and reads it as a table."""
    rows: list[tuple[str | None, ...]] = []
    for line in lines:
        cells = line.split("\t")[: len(names)] if len(names) > 1 else [line]
        if context.pads_descriptions:
            rows.append((*cells, *[" "] * (len(names) - len(cells))))
        else:
            rows.append((*[cell.rstrip(" ") for cell in cells], *[None] * (len(names) - len(cells))))
    return Result(ResultKind.ROWS, [Field(name, STRING) for name in names], rows)


def padded(*cells: str) -> list[str]:
    """Return a line of cells, and more lines below the last cell if that has several."""
    *first, last = cells
    start = "".join([_pad(cell) + "\t" for cell in first])
    indent = "".join([" " * max(len(to_units(cell)), 20) + "\t" for cell in first])
    lines = _lines(re.sub(r"\\[nr]", "\n", last))
    return [(indent if number else start) + _pad(line) for number, line in enumerate(lines)]


def labelled(label: str, value: str) -> list[str]:
    first, *more = _lines(value)
    return [
        f"{_pad(label)}\t{_pad(first)}",
        *[f"\t{' ' * max(len(label), 20)}\t{_pad(line)}" for line in more],
    ]


def _pad(cell: str) -> str:
    return cell + " " * (20 - len(to_units(cell)))


def _lines(text: str) -> list[str]:
    return re.split("[\n\r]", text.rstrip("\n\r"))


def as_declared(type: HiveType) -> HiveType:
    """Return a type with its structs' fields in the letter case of the DDL."""
    match type:
        case ArrayType(element=element):
            return ArrayType(as_declared(element))
        case MapType(key=key, value=value):
            return MapType(key, as_declared(value))
        case StructType(fields=fields):
            return StructType(tuple([Field(f.spelling or f.name, as_declared(f.type)) for f in fields]))
    return type


def shown_columns(table: Table, partition: Partition | None = None) -> list[Field]:
    """Return the columns. Where Hive asks the SerDe for them, most SerDes lose their comments."""
    stored = table if partition is None or table.kind is TableKind.VIEW else partition
    if has_catalog_schema(stored.storage) or stored.storage.serde.endswith(("RegexSerDe", "AvroSerDe")):
        return [replace(column, type=as_declared(column.type)) for column in stored.columns]
    return [replace(column, comment=FROM_DESERIALIZER) for column in stored.columns]


def column_lines(columns: Sequence[Field], *, header: bool = False) -> list[str]:
    heading = [f"# {padded(*COLUMN_HEADER)[0]}"] if header else []
    return heading + [
        line for column in columns for line in padded(column.name, str(column.type), column.comment or "")
    ]


def table_details(table: Table, context: Context) -> list[str]:
    lines = ["", "# Detailed Table Information"]
    lines += _facts({"Database": table.database, "OwnerType": table.owner_kind, "Owner": table.owner})
    lines += _facts({"CreateTime": _date(table.created), "LastAccessTime": "UNKNOWN", "Retention": "0"})
    lines += _location(table, context) + _facts({"Table Type": table.kind.value})
    escaped = {key: re.sub(r"\\[nr]", "\n", escape_java(value)) for key, value in table.properties.items()}
    lines += _parameters("Table Parameters:", escaped) + _storage(table, table)
    if table.view_text is not None:
        texts = {"View Original Text": table.view_text or "", "View Expanded Text": table.expanded_text or ""}
        texts["View Rewrite Enabled"] = "Yes" if table.is_rewriting else "No"
        lines += ["", "# View Information", *_facts(texts)]
    return lines


def partition_details(table: Table, partition: Partition, context: Context) -> list[str]:
    lines = ["", "# Detailed Partition Information"]
    lines += _facts({"Partition Value": java_list(partition.values), "Database": table.database})
    lines += _facts(
        {"Table": table.name, "CreateTime": _date(partition.created), "LastAccessTime": "UNKNOWN"}
    )
    lines += _location(partition, context) or _facts({"Location": "null"})
    lines += _parameters("Partition Parameters:", _in_ascii(partition.properties))
    return lines if table.kind is TableKind.VIEW else lines + _storage(partition, table)


def _facts(facts: Mapping[str, str]) -> list[str]:
    return [line for label, value in facts.items() for line in labelled(f"{label}:", value)]


def _location(stored: Table | Partition, context: Context) -> list[str]:
    return _facts({"Location": context.warehouse.paths.display(stored.location)}) if stored.location else []


def _date(seconds: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S %Z %Y", time.localtime(seconds)) if seconds else "UNKNOWN"


def _in_ascii(parameters: Mapping[str, str]) -> dict[str, str]:
    return {key: escape_java(value, ascii_only=True) for key, value in parameters.items()}


def _parameters(heading: str, parameters: Mapping[str, str]) -> list[str]:
    lines = [heading] if parameters else []
    for key in sorted(parameters):
        first, *more = labelled(key, parameters[key])
        lines += [f"\t{first}", *more]
    return lines


def sort_orders(stored: Table | Partition) -> str:
    sorted_by = stored.buckets.sorted_by if stored.buckets else ()
    return java_list(f"Order(col:{name}, order:{int(ascends)})" for name, ascends in sorted_by)


def _storage(stored: Table | Partition, table: Table) -> list[str]:
    storage, buckets, is_view = stored.storage, stored.buckets, table.kind is TableKind.VIEW
    facts = {
        "SerDe Library": "null" if is_view else storage.serde,
        "InputFormat": storage.input_format,
        "OutputFormat": storage.output_format,
        "Compressed": "No",
        "Num Buckets": str(buckets.count if buckets else -1),
        "Bucket Columns": java_list(buckets.columns if buckets else ()),
        "Sort Columns": sort_orders(stored),
    }
    if skew := table.skew:
        facts |= {"Stored As SubDirectories": "Yes"} if skew.as_directories else {}
        facts["Skewed Columns"] = java_list(sorted(skew.columns))
        facts["Skewed Values"] = java_list(java_list(values) for values in sorted(skew.values))
    parameters = _parameters("Storage Desc Params:", _in_ascii(storage.serde_properties))
    return ["", "# Storage Information", *_facts(facts), *parameters]


def constraints_of_kind(table: Table, kind: str) -> list[Constraint]:
    found = [constraint for constraint in table.constraints if constraint.kind == kind]
    return sorted(found, key=lambda constraint: constraint.name)


def constraint_details(table: Table) -> list[str]:
    lines = ["", "# Constraints"] if table.constraints else []
    for kind, heading in CONSTRAINT_HEADINGS.items():
        if constraints := constraints_of_kind(table, kind):
            lines += ["", f"# {heading}", *_facts({"Table": table.qualified_name})]
        for constraint in constraints:
            lines += _facts({"Constraint Name": constraint.name}) + _constraint_columns(constraint)
    return lines


def _constraint_columns(constraint: Constraint) -> list[str]:
    if constraint.kind == "PRIMARY KEY":
        return padded("Column Names:", *constraint.columns)
    lines = []
    for index, name in enumerate(constraint.columns or ("null",)):
        column, position = f"Column Name:{name}", f"Key Sequence:{index + 1}"
        match constraint.kind:
            case "FOREIGN KEY":
                parent = f"Parent Column Name:{constraint.parent}.{constraint.parent_columns[index]}"
                lines += padded(parent, column, position)
            case "UNIQUE":
                lines += padded(column, position)
            case "NOT NULL":
                lines += _facts({"Column Name": name})
            case kind:
                lines += padded(column, f"{kind.title()} Value:{constraint.expression}")
    return [*lines, ""]
