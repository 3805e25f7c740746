"""The stages of a plan while they are being made: their numbers, and which waits for which."""

from __future__ import annotations

from itertools import count

from hiveplay.plan.stages import ConditionalStage, Stage


class StageGraph:
    def __init__(self) -> None:
        self.roots: list[Stage] = []
        self.next_number = count().__next__
        #: The conditional stages after skew joins. Whatever follows such a join is among their alternatives.
        self.skew_choices: list[ConditionalStage] = []

    def last_first(self) -> list[Stage]:
        """Return the stages, each after those that wait for it. Alternatives come with their conditional."""
        finished: dict[Stage, None] = {}

        def visit(stage: Stage) -> None:
            if stage not in finished:
                for each in stage.alternatives if isinstance(stage, ConditionalStage) else [stage]:
                    for child in each.children:
                        visit(child)
                finished[stage] = None

        for root in self.roots:
            visit(root)
        return list(finished)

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
        for choice in self.skew_choices:
            choice.alternatives = [new if each is old else each for each in choice.alternatives]
            choice.chosen = [new if each is old else each for each in choice.chosen]

    def hand_over(self, old: Stage, *new: Stage) -> None:
        """Make whatever waited for `old` wait for `new` instead."""
        for child in list(old.children):
            self.detach(old, child)
            for stage in new:
                self.depend(stage, child)
