"""`--plan` and `.plan`: reads the files that hold a cluster's EXPLAIN, and prints what they say."""

from __future__ import annotations

import codecs
import os
import sys
from collections.abc import Sequence

from hiveplay.commands.explain.printed_plans import describe_printed_plans
from hiveplay.conf.limits import PRINTED_PLAN
from hiveplay.errors import CommandError
from hiveplay.shell.frontend import Frontend


def show_plans(shell: Frontend, files: Sequence[str]) -> int:
    texts = [("the standard input" if file == "-" else file, _read(file, shell.encoding)) for file in files]
    shell.show(shell.session.call(lambda context: describe_printed_plans(texts, context)))
    return 0


def _read(file: str, encoding: str) -> str:
    try:
        if file == "-":
            data = sys.stdin.buffer.read(PRINTED_PLAN.maximum + 1)
        else:
            with open(os.path.expanduser(file), "rb") as stream:
                data = stream.read(PRINTED_PLAN.maximum + 1)
    except (OSError, ValueError) as error:
        raise CommandError(f"Cannot read {file}: {getattr(error, 'strerror', error)}") from None
    PRINTED_PLAN.check(len(data))
    # PowerShell's `>` writes UTF-16. A log line in another encoding must not keep the plan from being read.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else encoding, errors="replace")
