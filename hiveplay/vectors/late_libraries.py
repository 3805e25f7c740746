"""NumPy and Polars, which do some things much faster than Arrow but take long to import.

Each is loaded once the work that went without it would have repaid that. What runs on one must give exactly
the answer of the code that runs otherwise.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module

from hiveplay.conf import process

_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


class LateLibrary:
    def __init__(self, name: str) -> None:
        self._name = name
        #: Below this many rows, the calls themselves cost more than they save.
        self.few_rows = 2048
        #: What it would have saved so far, as a share of the time that its import takes.
        self._missed = 0.0

    def is_ready(self, rows: int) -> bool:
        """Return whether it is loaded, and quicker than Arrow on so many rows."""
        return rows >= self.few_rows and self._name in sys.modules

    def repays(self, rows: int, loading_rows: float) -> bool:
        """Return whether it should work on so many rows, if `loading_rows` in all make up for its import."""
        if rows < self.few_rows or self._name in sys.modules:
            return rows >= self.few_rows
        self._missed += rows / loading_rows
        if self._missed >= 1:
            self._load()
        return self._missed >= 1

    def _load(self) -> None:
        process.unused_modules.discard(self._name)
        # NumPy's BLAS would start a thread for each core, which spin for a tenth of a second and get no work.
        is_unset = _BLAS_THREADS not in os.environ
        os.environ.setdefault(_BLAS_THREADS, "1")
        try:
            import_module(self._name)
        finally:
            if is_unset:
                os.environ.pop(_BLAS_THREADS, None)


NUMPY, POLARS = LateLibrary("numpy"), LateLibrary("polars")
