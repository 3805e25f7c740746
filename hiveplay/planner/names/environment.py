"""What the parts of the planner share while they build one statement's graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import TypeAlias

from hiveplay.catalog.model import Table
from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import Field
from hiveplay.errors import HiveError, SemanticError, Span
from hiveplay.plan.operators import FileSink, ToTable
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.messages import written
from hiveplay.planner.names.nodes import Fingerprints
from hiveplay.planner.names.scope import AmbiguousColumnError, Relation
from hiveplay.planner.optimiser import Optimiser, is_turned_off
from hiveplay.syntax import tree

#: The errors of names, arguments and inserted columns, after which Hive tries its rule-based planner.
_RETRIED = (10002, 10004, 10009, 10014, 10015, 10016, 10025, 10032, 10033, 10042, 10044)

#: For CREATE TABLE … AS: gets the query's columns, and returns the table that they go into.
TableCreation: TypeAlias = Callable[[tuple[Field, ...]], ToTable]


@dataclass
class Statement:
    """What is gathered over the whole statement."""

    context: PlanningContext
    #: Plans a query inside another. Blocks and their sources need each other, and meet here.
    plan_subquery: Callable[[tree.Query, Environment], Relation]
    creates: TableCreation | None = None
    graph: OperatorGraph = field(default_factory=OperatorGraph)
    fingerprint: Fingerprints = field(default_factory=Fingerprints)
    sinks: list[FileSink] = field(default_factory=list)
    #: As `Plan.tables`.
    tables: list[tuple[Table, tuple[str, ...]]] = field(default_factory=list)
    #: What each name of a table was found to mean. A view's names come up again at each use.
    found: dict[tree.TableSource, Table] = field(default_factory=dict)
    #: The queries of the views that were read, by their text.
    views: dict[str, tree.Query] = field(default_factory=dict)
    #: The names of the attributes that lateral views make.
    viewed: set[str] = field(default_factory=set)
    #: While a view is defined: how parts of its text are spelled out.
    expansions: dict[Span, str] | None = None
    #: The aliases that Hive makes up for set operations.
    set_aliases: dict[tree.SetOperation, str] = field(default_factory=dict)
    macro_calls: Iterator[int] = field(default_factory=lambda: count(1))
    #: What the result's header calls the outermost block's columns.
    headers: list[str] = field(default_factory=list)
    #: Hive plans some forms only with its cost-based optimiser, and some only without. A statement with
    #: both fails, with the error that the rule-based planner has for the first kind.
    rule_based_error: HiveError | None = None
    is_rule_based: bool = False
    sorts_by_position: bool = False
    optimiser: Optimiser = field(default_factory=Optimiser)

    @property
    def defeats_optimiser(self) -> bool:
        return self.is_rule_based or self.optimiser.gives_up

    def needs_optimiser(self, error: HiveError) -> None:
        self.rule_based_error = self.rule_based_error or error

    def refusal(self, span: Span | None, hint: str) -> HiveError:
        """Return the rule-based planner's error, for a fault at which the cost-based optimiser gives up."""
        assert self.rule_based_error
        self.rule_based_error.span, self.rule_based_error.hint = span, hint
        return self.rule_based_error

    @contextmanager
    def planning(self) -> Iterator[None]:
        """Around the planning of the clauses: raise what Hive would, having tried both its planners."""
        try:
            yield
        except SemanticError as error:
            is_retried = error.code in _RETRIED or isinstance(error, AmbiguousColumnError)
            if not self.rule_based_error or not is_retried:
                raise
            # The cost-based optimiser gives up in silence, and the other planner stops before the real fault.
            cause = f"{error.message}. {error.hint}" if error.hint else error.message
            raise self.refusal(error.span, f"Hive's message hides the cause: {cause}") from None
        if self.rule_based_error and is_turned_off(self.context):
            self.rule_based_error.hint = "Hive runs this only with hive.cbo.enable=true."
            raise self.rule_based_error
        if self.rule_based_error and self.optimiser.gives_up:
            self.rule_based_error.hint = (
                "Hive runs this only without <=>, a field of an array of structs, or an alias in HAVING in "
                "the statement."
            )
            raise self.rule_based_error
        if self.rule_based_error and self.is_rule_based:
            self.rule_based_error.hint = self.rule_based_error.hint or (
                "Hive runs this only without LATERAL VIEW, TRANSFORM, TABLESAMPLE, and SORT, DISTRIBUTE or "
                "CLUSTER BY in the statement."
            )
            raise self.rule_based_error
        if self.sorts_by_position and self.is_rule_based:
            self.context.warn(
                "In a statement with LATERAL VIEW, TRANSFORM, TABLESAMPLE or SORT BY, Hive ignores the "
                "numbers in ORDER BY unless hive.cbo.enable is false. Name the columns."
            )

    @contextmanager
    def without_optimiser(self) -> Iterator[None]:
        """Around the branches of a multi-insert, of which the cost-based optimiser plans only the FROM."""
        earlier, self.rule_based_error, self.optimiser.is_on = self.rule_based_error, None, False
        gives_up = self.optimiser.gives_up
        yield
        error, self.rule_based_error, self.optimiser.gives_up = self.rule_based_error, earlier, gives_up
        if error:
            error.hint = "Hive runs this only in a statement with one INSERT, or inside its FROM."
            raise error

    def expand(self, span: Span, text: str) -> None:
        if self.expansions is not None:
            self.expansions[span] = text

    def quote(self, *names: tree.Name) -> None:
        """Put aliases into backticks in the text of a view."""
        for name in names if self.expansions is not None else ():
            self.expand(name.span, quoted(written(name.span)))


#: Gets a subquery's FROM and the rest of it, and returns them without references to the outer query.
Decorrelator: TypeAlias = Callable[[Relation, tree.Branch, "Environment"], tuple[Relation, tree.Branch]]


@dataclass(frozen=True)
class Environment:
    """Where a query block stands."""

    statement: Statement
    #: The aliases of the subqueries around it, as in `TableScan.path`.
    path: str = ""
    common_tables: Mapping[str, tree.Query] = field(default_factory=dict)
    #: The views (`db.name`) and common tables that are being expanded, outermost first.
    expanding: tuple[str, ...] = ()
    #: Whether ORDER BY and SORT BY are left out unless they have a LIMIT.
    drops_order: bool = False
    #: Whether the block's rows go straight into an aggregation, with no join or union in between.
    is_aggregated: bool = False
    decorrelate: Decorrelator | None = None
    #: Whether strict mode lets a join without keys pass. Hive makes a key of `x = (SELECT max(y) …)`.
    allows_products: bool = False
    #: Numbers the subqueries in the block's expressions.
    subqueries: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def graph(self) -> OperatorGraph:
        return self.statement.graph

    @property
    def context(self) -> PlanningContext:
        return self.statement.context

    @property
    def settings(self) -> Settings:
        return self.statement.context.settings

    def path_of(self, alias: str) -> str:
        return f"{self.path}:{alias}" if self.path else alias

    def inside(self, alias: str) -> Environment:
        """Return the environment of a subquery of this block."""
        drops_order = not self.path and self.settings.flag("hive.remove.orderby.in.subquery")
        return Environment(
            self.statement,
            self.path_of(alias),
            self.common_tables,
            self.expanding,
            drops_order,
            self.is_aggregated,
        )

    def plan(self, query: tree.Query) -> Relation:
        return self.statement.plan_subquery(query, self)


def quoted(*names: str | None) -> str:
    return ".".join("`" + name.replace("`", "``") + "`" for name in names if name)
