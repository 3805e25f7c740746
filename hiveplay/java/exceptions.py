"""The unchecked exceptions of Java's library, which Hive lets through under their own names."""

from hiveplay.errors import HiveError


class JavaError(HiveError):
    """Such as PatternSyntaxException. Hive prints it bare while it plans; later it fails the job."""

    def __init__(self, exception: str, detail: str, *, hint: str | None = None) -> None:
        super().__init__(f"{exception} {detail}", hint=hint)
        self.exception = exception
        self.detail = detail
