"""Loading sqlglot from its Python files where its compiled build, sqlglotc, is installed beside them.

Python prefers the compiled modules, and their classes cannot be subclassed.
"""

from __future__ import annotations

import sys
from importlib import machinery, util
from pathlib import Path

from hiveplay.errors import HiveError


def prefer_python_sources() -> None:
    spec = util.find_spec("sqlglot")
    if spec is None or spec.origin is None:
        return
    package = Path(spec.origin).parent
    if not any((package / f"parser{suffix}").exists() for suffix in machinery.EXTENSION_SUFFIXES):
        return
    loaded = sys.modules.get("sqlglot.parser")
    if loaded and isinstance(loaded.__loader__, machinery.ExtensionFileLoader):
        raise HiveError(
            "This program has loaded the compiled build of sqlglot, which hiveplay cannot extend",
            hint="Import hiveplay.syntax.parser before sqlglot, or give hiveplay an environment of its own, "
            "without the package sqlglotc.",
        )
    for marker in package.rglob("__init__.py"):
        folder = str(marker.parent)
        sources = (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES)
        sys.path_importer_cache[folder] = machinery.FileFinder(folder, sources)
