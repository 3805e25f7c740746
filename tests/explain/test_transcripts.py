"""Every `hiveplay>` transcript in the manual prints what its page says. `…` stands for any text on a line."""

import re
from pathlib import Path

import pytest

from hiveplay.api.samples import add_samples
from hiveplay.datatypes.printing import format_value
from hiveplay.shell.result_formats import Listing, table

ROOT = Path(__file__).parent.parent.parent
EXCHANGE = re.compile(r"^hiveplay> (.*(?:\n +> .*)*);\n((?:(?!hiveplay> |```).*\n)*)", re.MULTILINE)
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if EXCHANGE.search(page.read_text("utf-8"))
]


def answer(session, typed, is_boxed):
    warnings = []
    session.context.warn = lambda text: warnings.append(f"Warning: {text}")
    result = session.execute(re.sub(r"\n +> ", "\n", typed))
    if is_boxed:
        return [*table(Listing(result.columns, result.rows)), *warnings]
    types = [column.type for column in result.columns]
    return ["\t".join(map(format_value, row, types)) for row in result.rows] + warnings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_transcripts_are_true(page, session):
    add_samples(session.context.warehouse)
    for typed, shown in EXCHANGE.findall(page.read_text("utf-8")):
        printed, expected = answer(session, typed, shown.startswith("┌")), shown.rstrip("\n").splitlines()
        pairs = zip(printed, expected, strict=False)
        elided = [
            want if re.fullmatch(re.escape(want).replace("…", ".*"), have) else have for have, want in pairs
        ]
        assert elided + printed[len(expected) :] == expected, typed
