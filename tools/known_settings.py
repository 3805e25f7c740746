"""Write hiveplay/conf/known_settings.tsv: the settings of real Hive, with their types, choices and defaults.

python tools/known_settings.py
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator

import realhive

TARGET = realhive.HERE.parent / "hiveplay" / "conf" / "known_settings.tsv"

#: Hive reads these from the machine that it runs on, or from its test tree.
MACHINE_BOUND = re.compile(r".*\.bin\.path|hive\.security\.authorization\.sqlstd\.confwhitelist")


def hive_settings() -> Iterator[list[str]]:
    """`SET -v` shows neither types nor the keys without a default, so ask Hive's own classes."""
    java = [str(realhive.HOME / "jdk/bin/java"), "-cp", realhive.install(), "KnownSettings"]
    for line in subprocess.run(java, check=True, capture_output=True, text=True).stdout.splitlines():
        key, kind, expects, *default = line.split("\t")
        choices = re.fullmatch(r"Expects one of \[(.*)\]", expects)
        if not MACHINE_BOUND.fullmatch(key):
            yield [key, kind, choices[1] if choices else "", *default]


def hadoop_settings() -> Iterator[list[str]]:
    hive = realhive.RealHive()
    try:
        for line in hive.run("SET -v")[1]:
            key, _, default = line.partition("=")
            is_for_jobs = re.match(r"mapreduce\.(job|map|reduce|input|output)\.", key)
            if is_for_jobs and key not in realhive.EMBEDDED and "/" not in default:
                yield [key, "STRING", "", default]
    finally:
        hive.close()


def main() -> None:
    rows = {row[0]: row for row in [*hadoop_settings(), *hive_settings()]}
    header = "# Written by tools/known_settings.py. Key, type, choices, and the default if there is one.\n"
    TARGET.write_text(header + "".join("\t".join(rows[key]) + "\n" for key in sorted(rows)), encoding="utf-8")


if __name__ == "__main__":
    main()
