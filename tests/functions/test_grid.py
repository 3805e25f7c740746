from pathlib import Path


def test_the_grid_has_a_case_for_every_supported_function(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    from grid_cases import all_cases, uncovered

    cases = all_cases()
    assert uncovered(cases) == []
    assert uncovered([case for case in cases if case.topic != "ntile"]) == ["ntile"]
