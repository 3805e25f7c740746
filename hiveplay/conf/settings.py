"""A session's configuration and variables: what SET changes."""

from __future__ import annotations

import getpass
import os
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from hiveplay.errors import CommandError, HiveError

#: hiveplay's own settings, and those of Hive's that decide a plan. Any other default is Hive's.
DEFAULTS = {
    "hive.auto.convert.join": "false",
    "hive.auto.convert.join.noconditionaltask": "true",
    "hive.auto.convert.join.noconditionaltask.size": "10000000",
    "hive.auto.convert.sortmerge.join": "false",
    "hive.cbo.enable": "true",
    "hive.cli.prompt": "hiveplay",
    "hive.compute.query.using.stats": "false",
    "hive.exec.default.partition.name": "__HIVE_DEFAULT_PARTITION__",
    "hive.exec.dynamic.partition": "true",
    "hive.exec.dynamic.partition.mode": "strict",
    "hive.exec.max.dynamic.partitions": "1000",
    "hive.exec.max.dynamic.partitions.pernode": "100",
    "hive.exec.reducers.bytes.per.reducer": str(1 << 40),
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
    "hive.query.result.fileformat": "TextFile",
    "hive.remove.orderby.in.subquery": "true",
    "hive.stats.column.autogather": "false",
    "hive.strict.checks.bucketing": "true",
    "hive.strict.checks.cartesian.product": "false",
    "hive.strict.checks.no.partition.filter": "false",
    "hive.strict.checks.orderby.no.limit": "false",
    "hive.strict.checks.type.safety": "true",
    "hive.support.quoted.identifiers": "column",
    "hive.vectorized.execution.enabled": "false",
    "hiveplay.warnings": "true",
    "hiveplay.batch.size": "131072",
    "hiveplay.cluster": "off",
    "hiveplay.csv.escape.formulas": "true",
    "hiveplay.engine": "local",
    "hiveplay.memory": "2G",
    "hiveplay.shuffle.range.size": "32M",
    "hiveplay.spark.master": "local[*]",
    "hiveplay.split.size": "8M",
    "hiveplay.threads": "0",
    "hiveplay.tree.width": "80",
}

_SIZE = r"(\d+(?:\.\d+)?) *([kmgt]?)i?b?"
#: What hiveplay's own settings take: a pattern, and the same in words.
_TAKES = {
    **dict.fromkeys(["hiveplay.csv.escape.formulas", "hiveplay.warnings"], ("true|false", "true or false")),
    "hiveplay.cluster": ("tez|mr|off", "tez, mr or off"),
    "hiveplay.engine": ("local|spark", "local or spark"),
    **dict.fromkeys(
        ["hiveplay.batch.size", "hiveplay.threads", "hiveplay.tree.width"], (r"\d{1,9}", "a whole number")
    ),
    **dict.fromkeys(
        ["hiveplay.memory", "hiveplay.shuffle.range.size", "hiveplay.split.size"],
        (_SIZE, "a size, such as 512M or 2G"),
    ),
}

#: Hadoop's older names for its settings. Both names reach the same value.
_RENAMED = {
    "mapred.job.name": "mapreduce.job.name",
    "mapred.job.queue.name": "mapreduce.job.queuename",
    "mapred.output.compress": "mapreduce.output.fileoutputformat.compress",
    "mapred.output.compression.codec": "mapreduce.output.fileoutputformat.compress.codec",
    "mapred.output.compression.type": "mapreduce.output.fileoutputformat.compress.type",
    "mapred.reduce.tasks": "mapreduce.job.reduces",
}


class KnownSetting(NamedTuple):
    #: Hive's word for it: "BOOLEAN", "INT", "LONG", "FLOAT", "STRING"…
    type: str
    #: The values that it takes, as Hive lists them: "none, minimal, more". Empty if it takes any.
    choices: str
    default: str | None = None


@cache
def known_settings() -> dict[str, KnownSetting]:
    """Return the settings of Hive 3.1.3 by key."""
    table = Path(__file__).with_name("known_settings.tsv").read_text(encoding="utf-8")
    rows = [line.split("\t") for line in table.splitlines() if not line.startswith("#")]
    return {key: KnownSetting(*details) for key, *details in rows}


@lru_cache(maxsize=1024)
def default(key: str) -> str | None:
    if key in DEFAULTS:
        return DEFAULTS[key]
    known = known_settings().get(key)
    return known.default if known else None


def cluster_settings(cluster: str) -> dict[str, str]:
    """Return what `hiveplay.cluster` sets: the engine, and each default that is not a stock Hive's."""
    known = known_settings()
    stock = {key: known[key].default or "" for key in DEFAULTS if key in known and key != "hive.cli.prompt"}
    values = {key: DEFAULTS[key] if cluster == "off" else v for key, v in stock.items() if v != DEFAULTS[key]}
    return {"hive.execution.engine": "tez" if cluster == "tez" else "mr", **values}


class Settings:
    def __init__(self) -> None:
        self.changed: dict[str, str] = {}
        #: What hive-site.xml and the command line chose, and RESET goes back to.
        self.initial: dict[str, str] = {}
        #: The `hivevar:` variables.
        self.variables: dict[str, str] = {}
        #: The `system:` variables that were set.
        self.system: dict[str, str] = {}

    def get(self, key: str) -> str | None:
        key = _RENAMED.get(key, key)
        return self.changed[key] if key in self.changed else default(key)

    def flag(self, key: str) -> bool:
        key = _RENAMED.get(key, key)
        if key in self.changed and (value := self.changed[key].strip().lower()) in ("true", "false"):
            return value == "true"
        # To Hadoop, any other word means the default.
        return default(key) == "true"

    @property
    def is_tez(self) -> bool:
        return (self.get("hive.execution.engine") or "").lower() == "tez"

    @property
    def planning_style(self) -> str:
        """Say in a few words which plans these settings give."""
        engine = "Tez" if self.is_tez else "MapReduce"
        is_stock = (self.get("hiveplay.cluster") or "").lower() != "off"
        return f"a stock cluster's plans on {engine}" if is_stock else f"{engine} plans with visible stages"

    def number(self, key: str) -> int:
        value = self.get(key) or "0"
        try:
            return int(value)
        except ValueError:
            hint = f"{key} must be a whole number."
            raise HiveError(f'NumberFormatException For input string: "{value}"', hint=hint) from None

    def size(self, key: str) -> int:
        """Return one of hiveplay's own sizes in bytes."""
        return _bytes(self.get(key) or "")

    def is_listed(self, key: str, list_key: str) -> bool:
        """Tell whether `key` starts with one of the prefixes that the setting `list_key` lists."""
        prefixes = [prefix.strip() for prefix in (self.get(list_key) or "").split(",")]
        return key.startswith(tuple(filter(None, prefixes)))

    def set(self, key: str, value: str, *, initial: bool = False) -> None:
        if key in _TAKES and not re.fullmatch(_TAKES[key][0], value, re.IGNORECASE | re.ASCII):
            raise CommandError(f"{key} must be {_TAKES[key][1]}, not {value!r}")
        key = _RENAMED.get(key, key)
        values = {key: value, **(cluster_settings(value.lower()) if key == "hiveplay.cluster" else {})}
        self.changed |= values
        if initial:
            self.initial |= values

    def reset(self, key: str) -> None:
        """Go back to the value at the start. As in Hive, a key that had none keeps its value."""
        key = _RENAMED.get(key, key)
        value = self.initial.get(key, default(key))
        if value is not None:
            self.changed[key] = value
        for other in cluster_settings("off") if key == "hiveplay.cluster" else ():
            self.reset(other)

    def variable(self, name: str) -> str | None:
        """Return what `${name}` stands for."""
        namespace, _, key = name.partition(":")
        match namespace if key else None:
            case "hiveconf":
                return self.get(key)
            case "env":
                return os.environ.get(key)
            case "system":
                return self.system[key] if key in self.system else _system_property(key)
        return self.variables.get(name.removeprefix("hivevar:"))


@lru_cache(maxsize=64)
def _bytes(size: str) -> int:
    number, unit = re.findall(_SIZE, size.lower())[0]
    return max(1, int(float(number) * 1024 ** " kmgt".index(unit or " ")))


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        # A container's user often has no name. Python's error for that depends on its version and system.
        return "anonymous"


def _system_property(key: str) -> str | None:
    """Stand in for those properties of Java's that scripts use."""
    import tempfile

    match key:
        case "user.name":
            return login_name()
        case "user.home":
            return str(Path.home())
        case "user.dir":
            return str(Path.cwd())
        case "java.io.tmpdir":
            return tempfile.gettempdir()
        case "file.separator":
            return os.sep
        case "file.encoding":
            return "UTF-8"
    return None
