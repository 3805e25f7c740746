"""A session's configuration: what SET changes."""

from __future__ import annotations

DEFAULTS = {
    "hive.auto.convert.join": "false",
    "hive.auto.convert.join.noconditionaltask": "true",
    "hive.auto.convert.join.noconditionaltask.size": "10000000",
    "hive.cbo.enable": "false",
    "hive.exec.default.partition.name": "__HIVE_DEFAULT_PARTITION__",
    "hive.exec.dynamic.partition": "true",
    "hive.exec.dynamic.partition.mode": "strict",
    "hive.exec.max.dynamic.partitions": "1000",
    "hive.exec.max.dynamic.partitions.pernode": "100",
    "hive.fetch.task.conversion": "minimal",
    "hive.groupby.orderby.position.alias": "false",
    "hive.groupby.position.alias": "false",
    "hive.groupby.skewindata": "false",
    "hive.map.aggr": "true",
    "hive.mapjoin.smalltable.filesize": "25000000",
    "hive.merge.mapfiles": "true",
    "hive.merge.mapredfiles": "false",
    "hive.optimize.ppd": "true",
    "hive.orderby.position.alias": "true",
    "hive.remove.orderby.in.subquery": "true",
    "hive.strict.checks.bucketing": "true",
    "hive.strict.checks.cartesian.product": "false",
    "hive.strict.checks.no.partition.filter": "false",
    "hive.strict.checks.orderby.no.limit": "false",
    "hive.strict.checks.type.safety": "true",
    "hive.support.quoted.identifiers": "column",
}


class Settings:
    def __init__(self) -> None:
        self.changed: dict[str, str] = {}

    def get(self, key: str) -> str | None:
        return self.changed.get(key, DEFAULTS.get(key))

    def flag(self, key: str) -> bool:
        return (self.get(key) or "").lower() == "true"

    def number(self, key: str) -> int:
        return int(self.get(key) or 0)
