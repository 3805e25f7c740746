"""Reads `STAGE DEPENDENCIES:`, and chooses among a conditional stage's alternatives."""

from __future__ import annotations

import re
from collections.abc import Container

from hiveplay.explain.reader.paste import Line

_STAGE = re.compile(r"Stage-\d+")


class StageOrder:
    def __init__(self, top: Line) -> None:
        self.parents: dict[str, list[str]] = {}
        self.alternatives: dict[str, list[str]] = {}
        self.backups: set[str] = set()
        listings = [line for line in top.children if line.text.startswith("STAGE DEPENDENCIES")]
        for line in [child for listing in listings for child in listing.children]:
            if not (match := _STAGE.match(line.text)):
                continue
            rest, _, alternatives = line.text[match.end() :].partition("consists of")
            rest, _, backup = rest.partition("backup stage")
            self.parents[match[0]] = _STAGE.findall(rest)
            self.backups.update(_STAGE.findall(backup))
            if choices := _STAGE.findall(alternatives):
                self.alternatives[match[0]] = choices
        for name, choices in self.alternatives.items():
            for choice in choices:
                self.parents.setdefault(choice, []).append(name)

    def running(self, names: list[str], has_operators: Container[str], notes: list[str]) -> list[str]:
        """Like hiveplay's own pictures, take the alternative that needs no knowledge of sizes."""
        passed_over = set()
        for choices in self.alternatives.values():
            backups = [choice for choice in choices if choice in self.backups]
            plain = [choice for choice in choices if choice not in has_operators]
            chosen = (backups or plain or choices[::-1])[0]
            passed_over |= {*choices} - {chosen}
            if backups:
                notes.append(
                    f"At run time, Hive makes {chosen} a map join if an input turns out to be small."
                )
        # Hive lists a stage after one of its parents, but not after all.
        for _ in range(2):
            for name, parents in self.parents.items():
                if parents and all(parent in passed_over for parent in parents):
                    passed_over.add(name)
        return [name for name in names if name not in passed_over]

    def nearest(self, name: str, wanted: Container[str], passable: Container[str]) -> list[str]:
        """Return the `wanted` stages that `name` waits for, directly or only through `passable` ones."""
        found: dict[str, None] = {}
        pending = self.parents.get(name, [])[::-1]
        while pending:
            if (parent := pending.pop()) not in found:
                found[parent] = None
                pending += self.parents.get(parent, [])[::-1] if parent in passable else []
        return [parent for parent in found if parent in wanted]
