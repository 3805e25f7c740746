"""The prompt."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Iterable
from itertools import islice

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import Completer, DynamicCompleter
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.output import create_output

from hiveplay import __version__
from hiveplay.api.samples import warm_up
from hiveplay.api.scripts import Quit
from hiveplay.commands.result import Result, ResultKind
from hiveplay.shell import pager
from hiveplay.shell.console import Style, say
from hiveplay.shell.highlighting import HiveLexer
from hiveplay.shell.history import open_history
from hiveplay.shell.result_formats import FORMATS, Format, table
from hiveplay.shell.runner import Shell, changes
from hiveplay.syntax.script import ScriptStatement, split_script

#: At the prompt these need no semicolon, and mean a dot command.
_BARE_COMMAND = re.compile(r"[;\s]*(?:(help(?: +[.\w]+)*)|(?:exit|quit)(?:\(\))?|\\q)[;\s]*", re.IGNORECASE)

#: What comes along when a statement is copied from a manual or another terminal.
_FIRST_PROMPT = r"(?:hive(?:play)?(?: \(\w+\))?|spark-sql|mysql|\d+: jdbc:hive2:\S*)> ?"
_COPIED_PROMPT = re.compile(rf"^(?:{_FIRST_PROMPT}|[ .]+-?> ?)", re.MULTILINE)

_GRID_FRAME_LINES = 4
_FORMAT_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".md": "markdown"}

_EXAMPLE = "SELECT c1, upper(c2) FROM join_d1 WHERE c3 > '1.2'"
_TO_TRY_ON_SAMPLES = f"""\
  SHOW TABLES;
  {_EXAMPLE};
Then put EXPLAIN or TRACE before that query."""


class Repl(Shell):
    remedy = ".last shows everything."
    #: How many commits there were when the latest statement began.
    _commits_before = 0

    def converse(self) -> int:
        """Read and run statements until the user leaves."""
        self._greet()
        # The first query's modules load while the user types it.
        loading = threading.Thread(target=warm_up)
        prompt = self._prompt_session(loading)
        while True:
            try:
                text = prompt.prompt(self._prompt(), pre_run=None if loading.ident else loading.start)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return 0
            try:
                self._commits_before = self._commits
                loading.join()
                self._run_input(text)
            except KeyboardInterrupt:
                is_late = self._commits > self._commits_before
                say("Too late to cancel: it has taken effect" if is_late else "Cancelled", Style.YELLOW)
            except Quit:
                return 0

    @property
    def _commits(self) -> int:
        return self.session.context.warehouse.commits_made

    def perform(self, statement: ScriptStatement) -> int:
        self._commits_before = self._commits
        return super().perform(statement)

    def report(self, result: Result, seconds: float) -> None:
        summary = self._summary(result, self.show(result))
        self.tell(f"{summary} ({seconds:.3f} s)" if self.preferences.timer else summary)

    def _summary(self, result: Result, shown: int) -> str:
        from hiveplay.explain.wording import counted

        if result.changed:
            return changes(result)
        if result.written:
            rows, partitions = result.written
            return f"{counted(rows)} written" + f" to {counted(partitions, 'partition')}" * bool(partitions)
        where = f" written to {self.output_name}" if self.output_name else ""
        if result.kind is ResultKind.ROWS and not result.is_description:
            return counted(shown if self._has_counted_all else result.count()) + where
        is_saved = result.kind is not ResultKind.NONE and not self.workbook
        return f"OK,{where}" if where and is_saved else "OK"

    def show(self, result: Result) -> int:
        """Rows that go to a pager anyway need not be fitted, since it scrolls sideways."""
        is_grid = result.kind is ResultKind.ROWS and not result.is_description and self.row_format is table
        rows_to_page = islice(result.rows, max(pager.unpaged_lines() - _GRID_FRAME_LINES - 1, 0), None)
        if is_grid and self._is_paged and pager.scrolls_sideways() and any(rows_to_page):
            return self.show_whole(result)
        return super().show(result)

    def write(self, lines: Iterable[str]) -> None:
        if not self._is_paged:
            super().write(lines)
        elif self._fits_grids or not pager.scrolls_sideways():
            pager.page(lines)
        else:
            pager.page_wide(lines)

    @property
    def row_format(self) -> Format:
        """The name after `.output` chooses, unless the user has chosen another format than the grid."""
        suffix = self.output_name.suffix.lower() if self.output_name else ""
        if suffix in _FORMAT_BY_SUFFIX and self.preferences.format in (None, table) and not self.is_in_file:
            return FORMATS[_FORMAT_BY_SUFFIX[suffix]]
        return super().row_format

    @property
    def _is_paged(self) -> bool:
        return self.writes_to_terminal and not self.is_in_file

    def _run_input(self, text: str) -> None:
        """Of several statements that were pasted at once, those after a failure do not run."""
        bare = _BARE_COMMAND.fullmatch(text)
        self.run_script(f".{bare[1] or 'quit'}" if bare else text)

    def _greet(self) -> None:
        warehouse = self.session.context.warehouse
        style = self.session.settings.planning_style
        self.tell(f"hiveplay {__version__}: Hive 3.1, {style} (.cluster)", Style.BOLD)
        if warehouse.is_temporary:
            self.tell(
                "Tables last until you leave. Start with --warehouse DIR to keep them. Try:", Style.PLAIN
            )
            self.tell(_TO_TRY_ON_SAMPLES, Style.PLAIN)
        else:
            self.tell(f"Tables are kept in {warehouse.root}", Style.PLAIN)
            self.tell("Try SHOW TABLES; or put EXPLAIN or TRACE before a query.", Style.PLAIN)
        self.tell("Type help for more, and quit to leave.\n", Style.PLAIN)

    def _prompt(self) -> str:
        settings, database = self.session.settings, self.session.context.database
        shows_database = database != "default" or settings.flag("hive.cli.print.current.db")
        return f"{settings.get('hive.cli.prompt')}{f' ({database})' if shows_database else ''}> "

    def _prompt_session(self, loading: threading.Thread) -> PromptSession[str]:
        def completer() -> Completer:
            loading.join()
            from hiveplay.shell.completion import HiveCompleter

            return HiveCompleter(self.session)

        return PromptSession(
            multiline=True,
            prompt_continuation=lambda width, line, is_wrapped: "" if is_wrapped else "> ".rjust(width),
            rprompt=_reminder,
            key_bindings=_key_bindings(),
            lexer=HiveLexer(),
            input_processors=[TabsProcessor(char1=" ", char2=" ")],
            completer=DynamicCompleter(completer),
            complete_while_typing=False,
            reserve_space_for_menu=6,
            history=open_history(self.session.settings),
            enable_open_in_editor=True,
            enable_suspend=True,
            tempfile_suffix=".sql",
            include_default_pygments_style=False,
            output=create_output(sys.stdout if sys.stdout.isatty() else sys.stderr),
        )


def is_complete(text: str) -> bool:
    """Tell whether Enter runs `text`, or starts another line of it."""
    statements = list(split_script(text))
    if not statements or _BARE_COMMAND.fullmatch(text):
        return True
    last = statements[-1]
    # No further line would mend these, and the parser's error says so better than a waiting prompt.
    is_hopeless = last.text.endswith("；") or (last.text.startswith((".", "\\")) and not last.is_dot_command)
    return last.is_terminated or last.text.startswith("!") or is_hopeless


def as_typed(pasted: str) -> str:
    """Give pasted text plain line ends. If it starts with a prompt, leave the prompts out."""
    text = re.sub(r"\r\n?", "\n", pasted)
    return _COPIED_PROMPT.sub("", text.lstrip()) if re.match(_FIRST_PROMPT, text.lstrip()) else text


def _reminder() -> StyleAndTextTuples:
    """Answer a second Enter, from a user who waits for the statement to run."""
    text = get_app().current_buffer.text
    is_waiting = text.endswith("\n\n") and not get_app().is_done
    return [("ansibrightblack", "\n" * text.count("\n") + "End with ; or drop with Ctrl-C")] * is_waiting


def _key_bindings() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def run_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    @keys.add(Keys.BracketedPaste)
    def paste(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text(as_typed(event.data))

    @keys.add("escape", "enter")
    def break_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    @keys.add("tab", filter=_in_indentation)
    def indent(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("    ")

    return keys


@Condition
def _in_indentation() -> bool:
    return not get_app().current_buffer.document.current_line_before_cursor.strip()
