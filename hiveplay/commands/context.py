"""What a command may know of its session, and change."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from hiveplay.catalog.store import Catalog
from hiveplay.catalog.warehouse import Warehouse
from hiveplay.commands.dml.query_catalog import QueryCatalog
from hiveplay.conf.settings import Settings, login_name
from hiveplay.datatypes.types import STRING, TIMESTAMP
from hiveplay.errors import HiveError
from hiveplay.functions.registry import Registry

if TYPE_CHECKING:
    from hiveplay.executor.engines.local import Progress
    from hiveplay.executor.observer import Observer
    from hiveplay.executor.run import Options
    from hiveplay.planner.context import PlanningContext
    from hiveplay.syntax.tree import Macro


@dataclass(eq=False, repr=False)
class Context:
    warehouse: Warehouse
    settings: Settings = field(default_factory=Settings)
    functions: Registry = field(default_factory=Registry)
    database: str = "default"
    macros: dict[str, Macro] = field(default_factory=dict)
    user: str = field(default_factory=login_name)
    #: Take a sentence without its "Note:" or "Warning:".
    note: Callable[[str], None] = lambda message: None
    warn: Callable[[str], None] = lambda message: None
    #: Whether DESCRIBE pads its cells with spaces, as the Hive CLI does and HiveServer2 does not.
    pads_descriptions: bool = True
    #: Whether anyone hears warnings. If not, the work of finding them is saved.
    wants_warnings: bool = True
    #: Whether a large scan may run while its rows are read, and so stops when nobody reads on.
    streams: bool = False
    progress: Callable[[Progress], None] | None = None
    #: What ADD FILE named, by file name.
    resources: dict[str, Path] = field(default_factory=dict)
    _noted: set[str] = field(default_factory=set, init=False)
    _unconfirmed: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        # Whoever runs the session replaces `warn` later.
        self.warehouse.warn = lambda message: self.warn(message)

    def note_once(self, message: str) -> None:
        """Say what the session has not been told yet."""
        if message not in self._noted:
            self._noted.add(message)
            self.note(message)

    @property
    def catalog(self) -> Catalog:
        return self.warehouse.catalog

    def zone(self) -> str:
        """Return the zone that SET TIME ZONE chose, or else the machine's."""
        from hiveplay.java.zones import machine_zone, zone_id

        if (chosen := self._chosen_zone) is None:
            return machine_zone()
        if (zone := zone_id(chosen)) is None:
            hint = f"{chosen} is no time zone. Write SET TIME ZONE Asia/Shanghai, GMT+08:00 or LOCAL."
            raise HiveError("RuntimeException Invalid time zone displacement value", hint=hint)
        return zone

    @property
    def _chosen_zone(self) -> str | None:
        zone = self.settings.changed.get("hive.local.time.zone", "").strip()
        return None if zone.upper() in ("", "LOCAL") else zone

    def query_catalog(self) -> QueryCatalog:
        return QueryCatalog(self.warehouse, self.settings, self.warn, self.zone, self._unconfirmed)

    def planning(self) -> PlanningContext:
        """Return what the planner needs for a statement that starts now."""
        from hiveplay.planner.context import PlanningContext

        return PlanningContext(
            catalog=self.query_catalog(),
            settings=self.settings,
            functions=self.functions,
            database=self.database,
            now=self._now(),
            user=self.user,
            macros=self.macros,
            warn=self.warn,
            zone=self.zone,
        )

    def execution(self, staging: Path | None = None, observer: Observer | None = None) -> Options:
        """Return what the executor needs."""
        self.warehouse.require_data()

        from hiveplay.executor.run import Options

        return Options(
            settings=self.settings,
            staging=staging,
            scratch=self.warehouse.scratch_folder,
            observer=observer,
            warn=self.warn if self.wants_warnings else None,
            progress=self.progress,
            resources=tuple(self.resources.values()),
        )

    def _now(self) -> Decimal:
        if frozen := self.settings.get("hive.test.currenttimestamp"):
            from hiveplay.datatypes.casts import converter

            moment: Decimal | None = converter(STRING, TIMESTAMP)(frozen)
            if moment is None:
                raise HiveError(
                    f"IllegalArgumentException hive.test.currenttimestamp is not a timestamp: {frozen}",
                    hint="Write it as 2024-01-31 08:00:00.",
                )
            return moment
        # A TIMESTAMP has no zone: it counts the seconds on the local clock's face, to the millisecond.
        milliseconds = time.time_ns() // 1_000_000
        return Decimal(milliseconds + self._zone_offset(milliseconds // 1000) * 1000).scaleb(-3)

    def _zone_offset(self, instant: int) -> int:
        if self._chosen_zone is None:
            return time.localtime(instant).tm_gmtoff

        from hiveplay.datatypes.instants import to_clock

        return int(to_clock(Decimal(instant), self.zone())) - instant
