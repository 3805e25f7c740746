"""The stages of a plan while they are being made: their numbers, and which waits for which."""

from __future__ import annotations

from itertools import count

from hiveplay.plan.stages import Stage


class StageGraph:
    def __init__(self) -> None:
        self.roots: list[Stage] = []
        self.next_number = count().__next__

    def add_root(self, stage: Stage) -> None:
        """Make the stage a root, unless it waits for another."""
        if not stage.parents and stage not in self.roots:
            self.roots.append(stage)

    def depend(self, parent: Stage, child: Stage) -> None:
        if child not in parent.children:
            parent.children.append(child)
            child.parents.append(parent)
        if child in self.roots:
            self.roots.remove(child)

    def detach(self, parent: Stage, child: Stage) -> None:
        parent.children.remove(child)
        child.parents.remove(parent)

    def absorb(self, old: Stage, new: Stage) -> None:
        """Make `new` wait for whatever `old` waited for, in its stead."""
        for parent in list(old.parents):
            self.detach(parent, old)
            self.depend(parent, new)
        if old in self.roots:
            self.roots.remove(old)
            self.add_root(new)

    def hand_over(self, old: Stage, *new: Stage) -> None:
        """Make whatever waited for `old` wait for `new` instead."""
        for child in list(old.children):
            self.detach(old, child)
            for stage in new:
                self.depend(stage, child)
