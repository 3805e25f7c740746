"""What the parts of the binder share while they bind one statement."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from hiveplay.catalog.model import Table
from hiveplay.conf.settings import Settings
from hiveplay.errors import HiveError, Span
from hiveplay.plan.logical_statement import Sink, TableCreation
from hiveplay.planner.binder.scope import Relation, Scope
from hiveplay.planner.binder.syntax_walks import Fingerprints
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.messages import written
from hiveplay.syntax import tree


@dataclass(eq=False, repr=False)
class StatementContext:
    """What is gathered over the whole statement."""

    context: PlanningContext
    #: Binds a query inside another. Blocks and their sources need each other, and meet here.
    bind_subquery: Callable[[tree.Query, BlockContext], Relation]
    creates: TableCreation | None = None
    fingerprint: Fingerprints = field(default_factory=Fingerprints)
    sinks: list[Sink] = field(default_factory=list)
    #: These three are those of `LogicalStatement`.
    tables: list[tuple[Table, tuple[str, ...]]] = field(default_factory=list)
    refusal: HiveError | None = None
    spellings: dict[Span, tuple[int, int]] = field(default_factory=dict)
    #: What each name of a table was found to mean. A view's names come up again at each use.
    found: dict[tree.TableSource, Table] = field(default_factory=dict)
    #: The queries of the views that were read, by their text.
    views: dict[str, tree.Query] = field(default_factory=dict)
    #: The names of the attributes that lateral views make.
    viewed: set[str] = field(default_factory=set)
    #: The positions of `Sink.twins`.
    twins: set[int] = field(default_factory=set)
    #: While a view is defined: how parts of its text are spelled out.
    expansions: dict[Span, str] | None = None
    #: The aliases that Hive makes up for set operations.
    set_aliases: dict[tree.SetOperation, str] = field(default_factory=dict)
    macro_calls: Iterator[int] = field(default_factory=lambda: count(1))
    #: What the result's header calls the outermost block's columns.
    headers: list[str] = field(default_factory=list)
    #: Views and common tables are bound again at each use, so a short text can make a huge plan.
    blocks: Iterator[int] = field(default_factory=lambda: count(1))
    columns: int = 0

    def refuse_without_optimiser(self, error: HiveError) -> None:
        """Note a form that only the cost-based optimiser can plan, with the other planner's error for it."""
        self.refusal = self.refusal or error

    def refusal_at(self, span: Span | None, hint: str) -> HiveError:
        """Return the rule-based planner's error, for a fault at which the cost-based optimiser gives up."""
        assert self.refusal
        self.refusal.span, self.refusal.hint = span, hint
        return self.refusal

    def note_spelling(self, node: tree.Expression) -> None:
        if isinstance(node, tree.Call) and len(node.arguments) == 2:
            self.spellings[node.span] = (
                self.fingerprint(node.arguments[0]),
                self.fingerprint(node.arguments[1]),
            )

    def expand(self, span: Span, text: str) -> None:
        if self.expansions is not None:
            self.expansions[span] = text

    def quote(self, *names: tree.Name) -> None:
        """Put aliases into backticks in the text of a view."""
        for name in names if self.expansions is not None else ():
            self.expand(name.span, quoted(written(name.span)))


class Enclosing(NamedTuple):
    """The expression that a subquery stands in, and the names that it may use from there."""

    node: tree.Subquery
    scope: Scope


@dataclass(eq=False, repr=False)
class BlockContext:
    """Where a query block stands."""

    statement: StatementContext
    is_nested: bool = False
    common_tables: Mapping[str, tree.Query] = field(default_factory=dict)
    #: The views (`db.name`) and common tables that are being expanded, outermost first.
    expanding: tuple[str, ...] = ()
    #: Whether ORDER BY and SORT BY are left out unless they have a LIMIT.
    drops_order: bool = False
    enclosing: Enclosing | None = None
    #: Numbers the subqueries in the block's expressions.
    subqueries: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def context(self) -> PlanningContext:
        return self.statement.context

    @property
    def settings(self) -> Settings:
        return self.statement.context.settings

    def inside(self) -> BlockContext:
        """Return the context of a subquery in this block's FROM."""
        drops_order = not self.is_nested and self.settings.flag("hive.remove.orderby.in.subquery")
        return BlockContext(self.statement, True, self.common_tables, self.expanding, drops_order)

    def bind(self, query: tree.Query) -> Relation:
        return self.statement.bind_subquery(query, self)


def quoted(*names: str | None) -> str:
    return ".".join("`" + name.replace("`", "``") + "`" for name in names if name)
