"""What planning may know of the session."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from hiveplay.catalog.model import CatalogReader
from hiveplay.conf.settings import Settings
from hiveplay.datatypes.instants import holds_instants, in_zone
from hiveplay.datatypes.types import HiveType
from hiveplay.functions.definitions import Function
from hiveplay.functions.registry import Registry
from hiveplay.syntax.tree import Macro


@dataclass(eq=False, repr=False)
class PlanningContext:
    catalog: CatalogReader
    settings: Settings
    functions: Registry
    database: str
    #: The statement's start, as a TIMESTAMP value: what `current_timestamp` gives.
    now: Decimal
    user: str
    macros: Mapping[str, Macro] = field(default_factory=dict)
    #: Whether planning stops before the cut into stages, for EXPLAIN LOGICAL.
    is_logical: bool = False
    #: Whether the plan is only run and never shown, and so needs no estimates.
    is_unseen: bool = False
    #: Whether a trace follows the rows, for which statistics are neither gathered nor a short cut.
    is_traced: bool = False
    #: Takes what the user should know although the statement goes on.
    warn: Callable[[str], None] = lambda message: None
    #: Gives the session's time zone.
    zone: Callable[[], str] = lambda: "UTC"

    def zoned(self, type: HiveType) -> HiveType:
        """Return a type that a query spells out, with the session's zone if it needs one."""
        return in_zone(type, self.zone()) if holds_instants(type) else type

    def find_function(self, name: str) -> Function | None:
        """A macro hides the function of its name."""
        if name in self.macros:
            return None
        return self.functions.find(name) or self.functions.find(f"{self.database}.{name}")
