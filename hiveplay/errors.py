"""The ways a statement fails, and where in the SQL it did."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch `source[start:end]` of one statement's text."""

    source: str = field(repr=False)
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def line(self) -> int:
        """The line of the first character, from 1."""
        return self.source.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        """The column of the first character, from 0 as in Hive's messages."""
        return self.start - self.source.rfind("\n", 0, self.start) - 1

    @property
    def position(self) -> str:
        return f"{self.line}:{self.column}"


class HiveError(Exception):
    """A failed statement. `str(error)` is the first line that Hive prints for it.

    `message` starts with the name of Hive's exception, as in "UDFArgumentException explode() takes…".
    """

    #: The Hive CLI's exit status after this failure. Errors without a number count as 40000.
    exit_code = 40000 % 256

    def __init__(self, message: str, *, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint

    def __str__(self) -> str:
        return f"FAILED: {self.message}"

    def __reduce__(self) -> tuple[object, ...]:
        # Subclasses take other arguments than they store, and errors travel back from Spark's workers.
        return Exception.__new__, (type(self), self.message), self.__dict__


class ParseError(HiveError):
    """Text that is not HiveQL."""

    #: Whether the hint names the cause, and is not just a guess.
    is_explained = True

    def __init__(self, message: str, span: Span, *, hint: str | None = None) -> None:
        super().__init__(f"ParseException line {span.position} {message}", span=span, hint=hint)


class SemanticError(HiveError):
    """HiveQL that Hive refuses to plan. `code` is the number in Hive's catalogue of errors."""

    def __init__(
        self, message: str, code: int | None = None, *, span: Span | None = None, hint: str | None = None
    ) -> None:
        number = f"[Error {code}]: " if code else ""
        super().__init__(f"SemanticException {number}{message}", span=span, hint=hint)
        self.code = code
        if code:
            self.exit_code = code % 256


class ExecutionError(HiveError):
    """A failure while one of Hive's tasks runs: "DDLTask", "MoveTask", "mr.MapRedTask"…"""

    def __init__(self, task: str, detail: str = "", *, code: int = 1, hint: str | None = None) -> None:
        message = f"Execution Error, return code {code} from org.apache.hadoop.hive.ql.exec.{task}"
        super().__init__(f"{message}. {detail}" if detail else message, hint=hint)
        self.exit_code = code % 256


class DataError(ExecutionError):
    """A value or a file that stops a running query, such as a failed `assert_true`."""

    def __init__(self, detail: str, *, hint: str | None = None) -> None:
        super().__init__("mr.MapRedTask", detail, code=2, hint=hint)
        self.detail = detail


class UnsupportedError(HiveError):
    """Valid HiveQL that hiveplay cannot run."""

    def __init__(self, feature: str, *, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(f"Unsupported: {feature}", span=span, hint=hint)


class InternalError(HiveError):
    """A fault of hiveplay's own."""

    def __init__(self, cause: BaseException) -> None:
        hint = "This is a bug in hiveplay. Run with --debug for the traceback."
        super().__init__(f"Internal error: {type(cause).__name__}: {cause}", hint=hint)


class CommandError(HiveError):
    """The failure of a command that is not SQL, such as SET."""

    exit_code = 1


class CancelledError(HiveError):
    """A statement that was stopped at its user's wish, and changed nothing."""

    def __init__(self) -> None:
        super().__init__("Query was cancelled")


class FileError(HiveError):
    """What the operating system refused."""

    def __init__(self, cause: OSError) -> None:
        paths = " -> ".join([str(path) for path in (cause.filename, cause.filename2) if path])
        super().__init__(f"IOException {cause.strerror or cause}" + (f": {paths}" if paths else ""))


class ArgumentError(HiveError):
    """A call that its function refuses.

    The planner rewords it as error 10014 for a scalar function. For the others Hive prints it bare.
    """

    exception = "UDFArgumentException"

    def __init__(self, detail: str, *, hint: str | None = None) -> None:
        super().__init__(f"{self.exception} {detail}", hint=hint)
        self.detail = detail


class ArgumentCountError(ArgumentError):
    """Too few or too many arguments: error 10015 for a scalar function."""

    exception = "UDFArgumentLengthException"


class ArgumentTypeError(ArgumentError):
    """The argument at `index` has the wrong type: error 10016 for a scalar function."""

    exception = "UDFArgumentTypeException"

    def __init__(self, index: int, detail: str, *, hint: str | None = None) -> None:
        super().__init__(detail, hint=hint)
        self.index = index


class NoMatchingMethodError(ArgumentError):
    """No overload of one of Hive's older, reflective functions fits the arguments."""

    exception = "NoMatchingMethodException"


def did_you_mean(name: str, candidates: Iterable[str], likeness: float = 0.6) -> str | None:
    """Return the hint for a name that may be a misspelling."""
    from difflib import get_close_matches

    nearest = get_close_matches(name, list(candidates), 1, likeness)
    return f"Did you mean {nearest[0]}?" if nearest else None
