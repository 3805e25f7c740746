"""TRANSFORM: rows go through a child process."""

from __future__ import annotations

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Sequence
from pathlib import Path

from hiveplay.catalog.scratch import ScratchFolder
from hiveplay.catalog.storage import Storage
from hiveplay.conf.secrets import is_hidden
from hiveplay.datatypes.types import Field
from hiveplay.errors import DataError
from hiveplay.executor import cancellation
from hiveplay.executor.operators.base import Running
from hiveplay.formats.model import Layout
from hiveplay.formats.text.streams import decode_rows, encode_rows
from hiveplay.plan.operators import Script, Slot
from hiveplay.vectors.batch import Batch


class RunningScript(Running[Script]):
    """The child reads one file and writes another, so neither side can block the other.

    As in Hive it is started without a shell, and only if there are rows.
    """

    def open(self) -> None:
        self._scratch: ScratchFolder | None = None
        self._escapes = self.context.environment.settings.flag("hive.transform.escape.input")

    def process(self, batch: Batch, tag: int) -> None:
        self._scratch = self._scratch or ScratchFolder()
        schema = self.plan.parent.schema
        with (self._scratch.path / "input").open("ab") as file:
            layout = _layout(self.plan.input_storage, schema)
            file.write(encode_rows(batch.arrays(schema), layout, escapes=self._escapes))

    def close(self) -> None:
        if self._scratch is None:
            return
        with self._scratch as folder:
            self._run(folder)
            layout = _layout(self.plan.output_storage, self.plan.schema)
            with (folder / "output").open("rb") as file:
                while not self.is_done and (lines := file.read(1 << 22) + file.readline()):
                    columns = decode_rows(lines, layout, escapes=self._escapes)
                    self.forward_in_slices(
                        Batch(dict(zip(self.plan.names, columns, strict=True)), len(columns[0]))
                    )

    def _run(self, scratch: Path) -> None:
        command, folder = self.plan.command, scratch / "work"
        _gather(self.context.environment.resources, folder)
        program, *arguments = _words(command) or [""]
        if (added := folder / program).is_file() and added.is_relative_to(folder):
            program = str(added)
        with (
            (scratch / "input").open("rb") as stdin,
            (scratch / "output").open("wb") as stdout,
            (scratch / "errors").open("wb") as stderr,
        ):
            try:
                child = subprocess.Popen(
                    [program, *arguments],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=folder,
                    env=self._variables(),
                )
            except (OSError, ValueError) as error:
                hint = "A script of your own needs ADD FILE first, and its interpreter: USING 'python3 x.py'."
                raise DataError(
                    f"Unable to initialize custom script '{command}': {error}", hint=hint
                ) from error
            status = _wait(child)
        if status:
            complaint = (scratch / "errors").read_bytes()[-2000:].decode(errors="replace").strip()
            raise DataError(f"The script '{command}' exited with code {status}", hint=complaint or None)

    def _variables(self) -> dict[str, str]:
        """A script finds the settings in its environment, `a.b` as `a_b`, but not those that Hive hides."""
        settings = self.context.environment.settings
        shown = {key: value for key, value in settings.changed.items() if not is_hidden(key, settings)}
        return os.environ | {re.sub(r"[^0-9A-Za-z]", "_", key): value for key, value in shown.items()}


def _layout(storage: Storage, schema: Sequence[Slot]) -> Layout:
    return Layout(storage, tuple([Field(slot.name, slot.type) for slot in schema]))


def _words(command: str) -> list[str]:
    """Split at spaces outside quotes. Hive knows no escapes, and takes the quotes off whole words only."""
    words = re.findall(r"""(?:'[^']*'|"[^"]*"|[^ ])+""", command)
    return [
        word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word for word in words
    ]


def _gather(resources: Sequence[Path], folder: Path) -> None:
    """Copy what ADD FILE named into the script's working folder, ready to be run."""
    folder.mkdir()
    for resource in resources:
        copy = folder / resource.name
        try:
            if resource.is_dir():
                shutil.copytree(resource, copy, dirs_exist_ok=True)
            else:
                shutil.copyfile(resource, copy)
                copy.chmod(stat.S_IRWXU)
        except OSError as error:
            raise DataError(f"The added file {resource} cannot be read: {error}") from error


def _wait(child: subprocess.Popen[bytes]) -> int:
    try:
        while True:
            cancellation.check()
            try:
                return child.wait(0.1)
            except subprocess.TimeoutExpired:
                continue
    finally:
        child.kill()
        child.wait()
