"""Reading the plans in tests/data/plans, which real Hive 3.1.3 printed, as people paste them."""

import re
from pathlib import Path

import pytest

from hiveplay.errors import HiveError
from hiveplay.explain.reader.comparison import comparison_text
from hiveplay.explain.reader.findings import findings
from hiveplay.explain.reader.reading import read_plan
from hiveplay.explain.reader.report import CUT_SHORT, report_text

PLANS = {path.stem: path.read_text("utf-8") for path in (Path(__file__).parents[1] / "data/plans").iterdir()}


def report(text):
    return report_text(read_plan(text, "plan"), 200)


def titles(text):
    return [finding.title for finding in findings(read_plan(text, "plan"))]


def in_beeline(text, wrap=None):
    rule = f"+{'-' * 52}+"
    rows = [f"| {line:<50} |" for line in text.splitlines()]
    rows[20:20] = [rule, f"|{'Explain':^52}|", rule]
    if wrap:
        rows = [row[start : start + wrap] for row in rows for start in range(0, len(row), wrap)]
    before = ["0: jdbc:hive2://host:10000> EXPLAIN SELECT", ". . . .> FROM t;", "INFO  : Compiling command"]
    return "\n".join(
        [*before, rule, f"|{'Explain':^52}|", rule, *rows, rule, "61 rows selected (0.4 seconds)"]
    )


def each_line(change):
    return lambda text: "\n".join([change(line) for line in text.splitlines()])


PASTES = {
    "Beeline": in_beeline,
    "Beeline in a narrow terminal": lambda text: in_beeline(text, 67),
    "the Hive CLI": lambda text: f"hive> explain select 1;\nOK\n{text}Time taken: 0.3 seconds\nhive> ",
    "CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "log lines": lambda text: text.replace("Operator\n", "Operator\n24/01/02 03:04:05 WARN conf: x\n"),
    "indented": each_line(lambda line: f"    {line}"),
    "quoted in a mail": each_line(lambda line: f"> {line}"),
    "csv2": each_line(lambda line: '"' + line.replace('"', '""') + '"' if "," in line else line),
    "numbered": each_line(lambda line: f"7\t{line}"),
    "from a web page": lambda text: text.replace("  ", "\xa0 "),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "fenced": lambda text: f"It is slow:\n```text\n{text}```\nWhy?",
    "coloured": each_line(lambda line: f"\x1b[32m{line}\x1b[m"),
}


@pytest.mark.parametrize("paste", PASTES)
def test_the_way_of_pasting_changes_nothing(paste):
    for text in PLANS.values():
        assert report(PASTES[paste](text)) == report(text)


def test_findings_come_worst_first():
    assert titles(PLANS["mapreduce"]) == [
        "Cross product of b and a",
        "One reducer for the rows of b + a",
        "b, a are one table, scanned 2 times",
        "Large broadcast of a",
        "No column statistics for b, a",
    ]
    assert titles(PLANS["tez_short"])[:2] == [
        "One reducer for the rows of orders + customers",
        "Join key under a cast, customer = id",
    ]


def test_an_order_with_a_limit_is_no_burden_on_one_reducer():
    assert titles(PLANS["tez_short_map_join"])[0] == "Large broadcast of customers"


def test_columns_get_their_names_across_joins_and_shuffles():
    text = "\n".join(report(PLANS["tez_long"]))
    assert "Reduce Output  by name, sorted by amount" in text
    assert "Group By  count(amount) by name" in text
    assert "_col" not in text


def test_operators_and_lines_of_other_versions_are_read():
    text = PLANS["tez_long"].replace("Filter Operator", "Probe Decode Operator")
    text = re.sub(r"( +)alias: (.*)", r"\g<0>\n\1filterExpr: id is not null (type: boolean)", text)
    text = re.sub(r"( +)sort order: .*", r"\1null sort order: z\n\g<0>", text)
    lines = report(f"CBO PLAN:\nHiveProject(name=[$0])\n  HiveJoin(condition=[true])\n\n{text}")
    assert sum("Probe Decode  id is not null" in line for line in lines) == 2
    assert CUT_SHORT not in lines


@pytest.mark.parametrize("name", PLANS)
def test_a_plan_that_was_cut_short_is_read_as_far_as_it_goes(name):
    lines, whole = PLANS[name].rstrip().splitlines(), len(read_plan(PLANS[name], name).nodes)
    assert CUT_SHORT not in report(PLANS[name])
    for end in range(2, len(lines)):
        plan = read_plan("\n".join(lines[:end]), name)
        assert plan.is_cut_short or len(plan.nodes) == whole, lines[end - 1]
    assert len(read_plan("\n".join(lines[: len(lines) * 2 // 3]), name).nodes) >= 5
    assert CUT_SHORT in report("\n".join(lines[12:]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no plan"),
        ("SELECT * FROM t;\nFAILED: SemanticException", "holds no plan"),
        ('{"STAGE DEPENDENCIES":{"Stage-1":{"ROOT STAGE":"TRUE"}}}', "JSON of EXPLAIN FORMATTED"),
        (each_line(str.strip)(PLANS["mapreduce"]), "lost its indentation"),
        (each_line(str.strip)(PLANS["tez_short"]), "lost its indentation"),
        ("STAGE PLANS:\n" + "  TableScan\n" * 10_001, "more than 10,000 operators"),
        ("STAGE PLANS:\n" + "".join(f"{' ' * n}x\n" for n in range(2100)), "more than 2,000 levels"),
    ],
    ids=["empty", "sql", "json", "flat", "flat short", "large", "deep"],
)
def test_what_is_no_plan_gets_a_clear_error(text, words):
    with pytest.raises(HiveError) as failure:
        read_plan(text, "plan")
    assert words in f"{failure.value} {failure.value.hint}"


def test_only_the_first_of_two_plans_is_read():
    lines = report(PLANS["tez_short"] + PLANS["mapreduce"])
    assert "Only the first plan in plan was read." in lines
    assert not any("Cross product" in line for line in lines)


def test_control_characters_do_not_reach_the_terminal():
    text = PLANS["mapreduce"].replace("alias: a", "alias: a\x1b]0;title\x07")
    assert "\x1b" not in "".join(report(text))


def compared(old, new):
    return comparison_text(read_plan(old, "a"), read_plan(new, "b"), ("a", "b"), 80)


def test_two_plans_are_compared():
    lines = compared(PLANS["tez_short"], PLANS["tez_short_map_join"])
    assert "+ Map 1      Map Join  ON id = id" in lines
    assert lines[lines.index("Gone:") + 2] == "  - Join key under a cast, customer = id"
    assert lines[lines.index("New:") + 1].startswith("  - Large broadcast of customers")


def test_plans_that_differ_only_in_their_estimates():
    old = PLANS["tez_short"]
    assert "The same operators, with the same estimates." in compared(old, in_beeline(old))
    lines = compared(old, old.replace("rows=4000000", "rows=40"))
    assert "  customers: 4.0M rows (400 MB) → 40 rows (4.0 kB)" in lines
