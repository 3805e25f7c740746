"""COMPARE (query) WITH (query) [ON (keys)]: did my rewrite change anything?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import reads
from hiveplay.commands.result import Result
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.planner.planning import plan_query
from hiveplay.syntax.inspections import Compare


@reads(Compare)
def compare(statement: Compare, context: Context) -> Result:
    for query in statement.queries:
        if any(branch.destination for branch in query.branches):
            raise SemanticError("COMPARE takes two queries, and no INSERT", span=query.span)
    # One context, so that both see the same `current_timestamp`.
    planning = context.planning()
    plans = [plan_query(query, planning) for query in statement.queries]
    first, second = [[replace(c, name=c.name.rpartition(".")[2]) for c in plan.columns] for plan in plans]
    places = _paired_columns(first, second)
    names = [first[place].name for place, _ in places]
    keys = [_place_of(key, names, [second[place].name for _, place in places]) for key in statement.keys]
    context.warehouse.require_data()

    from hiveplay.commands.dml.running import run_plan
    from hiveplay.explain.naming import shorten_labels
    from hiveplay.tracing.reports.comparison_text import columns_text, rows_text, shuffles_text
    from hiveplay.tracing.row_differences import row_differences, whole_columns

    old, new = [whole_columns(run_plan(plan, context).batches(), plan.columns) for plan in plans]
    pairs = [(old[a], new[b]) for a, b in places]
    found = row_differences(pairs, keys)
    lines = [
        *rows_text(found, pairs, names, keys),
        *columns_text(first, second, places),
        *shuffles_text(*map(shorten_labels, plans)),
    ]
    differs = found.any or len(first) != len(second)
    return replace(Result.of_lines(lines, name="Comparison"), status=int(differs))


def _paired_columns(first: Sequence[Field], second: Sequence[Field]) -> list[tuple[int, int]]:
    """Columns go by position, as in an INSERT, unless one query has more of them."""
    if len(first) == len(second):
        return [(place, place) for place in range(len(first))]
    free = {place: column.name for place, column in enumerate(second)}
    places = []
    for place, column in enumerate(first):
        if (partner := next((each for each, name in free.items() if name == column.name), None)) is not None:
            places.append((place, partner))
            del free[partner]
    if not places:
        problem = f"The queries have {len(first)} and {len(second)} columns, and none with the same name"
        raise SemanticError(problem, hint="Give the columns that belong together one alias.")
    return places


def _place_of(key: str, names: Sequence[str], other_names: Sequence[str]) -> int:
    places = [place for place, pair in enumerate(zip(names, other_names, strict=True)) if key.lower() in pair]
    if len(places) != 1:
        problem = "names several columns" if places else "is no column of both queries"
        raise SemanticError(f"The key {key} {problem}", hint=f"The columns are {', '.join(names)}.")
    return places[0]
