"""sqlglot's compiled modules are passed over."""

import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import sqlglot


def test_the_dialect_loads_where_compiled_modules_lie_beside_the_sources(tmp_path):
    package = shutil.copytree(Path(sqlglot.__file__).parent, tmp_path / "sqlglot")
    for module in ("parser", "parsers/hive"):
        (package / f"{module}{EXTENSION_SUFFIXES[0]}").write_text("fails if it is ever loaded")
    program = (
        "from hiveplay.syntax.parser import parse_expression; import sqlglot;"
        "print(parse_expression('a + 1').name, sqlglot.parser.__file__)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.strip() == f"+ {package / 'parser.py'}"
