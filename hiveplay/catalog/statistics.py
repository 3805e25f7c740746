"""Hive's basic statistics, which it keeps among the properties of a table or a partition.

The estimates in a plan start from them, so they are exactly as stale as Hive's would be.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hiveplay.catalog.model import DataFile

ACCURATE = "COLUMN_STATS_ACCURATE"


def with_files(properties: Mapping[str, str], files: Sequence[DataFile]) -> dict[str, str]:
    """Return the properties with the figures that a listing of the files gives."""
    return {**properties, "numFiles": str(len(files)), "totalSize": str(sum(file.size for file in files))}
