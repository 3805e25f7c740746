"""ROW FORMAT and STORED AS, as written."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class StorageClause:
    """Whatever was not written is None or empty."""

    #: The word after STORED AS, upper-cased.
    stored_as: str | None = None
    input_format: str | None = None
    output_format: str | None = None
    serde: str | None = None
    #: SERDEPROPERTIES, or ROW FORMAT DELIMITED under Hive's keys: "field.delim", "escape.delim"…
    serde_properties: dict[str, str] = field(default_factory=dict)
    #: The class after STORED BY.
    handler: str | None = None
