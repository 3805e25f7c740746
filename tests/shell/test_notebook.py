"""`%%hive` on a real Jupyter kernel."""

import os
from html import escape

import pytest
from jupyter_client.manager import start_new_kernel


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs a cell, and returns its status and each kind of output that it gave."""
    folder = tmp_path_factory.mktemp("notebook")
    environment = os.environ | {"IPYTHONDIR": str(folder / "ipython")}
    manager, client = start_new_kernel(cwd=folder, env=environment, startup_timeout=300)

    def run(code):
        shown = {}

        def keep(message):
            content = message["content"]
            outputs = {content["name"]: content["text"]} if "text" in content else content.get("data", {})
            for kind, text in (outputs | {"traceback": "".join(content.get("traceback", ()))}).items():
                shown[kind] = shown.get(kind, "") + text

        reply = client.execute_interactive(code, output_hook=keep, timeout=300, stop_on_error=False)
        return {kind: text for kind, text in shown.items() if text} | {"status": reply["content"]["status"]}

    assert run("%load_ext hiveplay") == {"status": "ok"}
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_rows_are_a_table_in_which_text_stays_text(cell):
    shown = cell("%%hive\nset hivevar:x=<b>$1$</b>;\nselect '${x}' `<i>`, name from people;")
    assert "<table>" in shown["text/html"] and escape("<b>$1$</b>") in shown["text/html"]
    assert "<i>" not in shown["text/html"] and "李雷" in shown["text/plain"]
    assert (
        "301 rows, of which the first 200"
        in cell("%hive select explode(split(space(300), ' '))")["text/html"]
    )


def test_plans_are_aligned_text(cell):
    for statement in ("explain", "trace"):
        shown = cell(f"%%hive\n{statement} select c1 from join_d1 where c1 < 2")
        assert (
            f">{escape(shown['text/plain'])}</pre>" in shown["text/html"] and "c1 < 2" in shown["text/plain"]
        )


def test_a_page_is_inline(cell):
    html = cell("%%hive\n.page p.html select c1 from join_d1")["text/html"]
    assert html.startswith('<iframe sandbox="allow-scripts"') and "join_d1" in html and "<script" not in html


def test_a_failure_stops_the_notebook_without_a_traceback(cell):
    shown = cell("%%hive\nselect '${y}', uper(c2) from join_d1; select 1")
    assert (set(shown), shown["status"]) == ({"stderr", "status"}, "error")
    assert "Did you mean upper" in shown["stderr"] and "${y} has no value" in shown["stderr"]


def test_python_shares_the_connection_or_names_another(cell):
    cell("import hiveplay, pyarrow\nown = %hive\nown.create_table('t', pyarrow.table({'n': [41]}))")
    assert "42" in cell("%hive select n + 1 from t")["text/plain"]
    cell("other = hiveplay.connect('w')")
    assert "Table not found" in cell("%%hive other\nselect * from t")["stderr"]
    assert "not 'nope'" in cell("%%hive nope\nselect 1")["stderr"]
