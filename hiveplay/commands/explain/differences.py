"""Tells the user when the plan that they look at is not the one that their cluster would make."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.conf.settings import default

#: Settings that change Hive's plans and none of hiveplay's.
_NOT_FOLLOWED = {
    "hive.auto.convert.sortmerge.join.to.mapjoin",
    "hive.execution.mode",
    "hive.ignore.mapjoin.hint",
    "hive.optimize.bucketmapjoin",
    "hive.optimize.bucketmapjoin.sortedmerge",
    "hive.optimize.correlation",
    "hive.optimize.dynamic.partition.hashjoin",
    "hive.optimize.index.filter",
    "hive.optimize.metadataonly",
    "hive.optimize.sort.dynamic.partition",
    "hive.optimize.union.remove",
    "hive.ppd.recognizetransivity",
}


def note_settings_not_followed(context: Context) -> None:
    differing = [
        f"{key}={value}"
        for key, value in context.settings.changed.items()
        if (key in _NOT_FOLLOWED and value.lower() != (default(key) or "").lower())
        or (key, value.lower()) == ("hive.execution.engine", "spark")
    ]
    if differing:
        context.note_once(
            f"hiveplay does not follow {', '.join(differing)}, so the cluster's plan will differ."
        )
