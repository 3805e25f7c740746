"""Colour for the statement that is being typed."""

from __future__ import annotations

import re
from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer

from hiveplay.syntax.keywords import KEYWORDS
from hiveplay.syntax.script import COMMENT, QUOTED

#: Hive's keywords, and the words of the Hive CLI's commands and of hiveplay's own statements.
WORDS = {
    *KEYWORDS,
    "DFS",
    "RESET",
    "SOURCE",
    "TRACE",
    "RESULT",
    "PROFILE",
    "COMPARE",
    "TREE",
    "STEPS",
    "CBO",
    "LINEAGE",
    "MERMAID",
}

_TOKEN = re.compile(
    rf"(?P<comment>{COMMENT})|(?P<name>`[^`]*`?)|(?P<string>{QUOTED})|(?P<variable>\$\{{[^}}\s]*\}})"
    r"|(?P<number>\d+\.?\d*(?:[eE][+-]?\d+)?(?i:BD|[LSYD])?\b)|(?P<word>(?<!\.)\w+)|\w+|.",
    re.DOTALL,
)
#: The terminal's own colours, which suit its background.
_STYLES = {
    "comment": "ansibrightblack",
    "string": "ansigreen",
    "variable": "ansiyellow",
    "number": "ansimagenta",
}
_KEYWORD_STYLE = "ansicyan bold"


class HiveLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = list(split_lines([(_style(token), token[0]) for token in _TOKEN.finditer(document.text)]))
        return lambda number: lines[number] if number < len(lines) else []


def _style(token: re.Match[str]) -> str:
    if token.lastgroup == "word" and token[0].upper() in WORDS:
        return _KEYWORD_STYLE
    return _STYLES.get(token.lastgroup or "", "")
