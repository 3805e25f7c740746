"""SET and RESET, and the settings of hive-site.xml."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hiveplay.commands.result import Result, ResultKind
from hiveplay.conf.secrets import is_hidden, is_secret
from hiveplay.conf.settings import DEFAULTS, Settings, default, known_settings
from hiveplay.errors import CommandError, UnsupportedError, did_you_mean
from hiveplay.syntax.variables import substitute

#: Older versions had these, and Hive 3.1 still lets scripts set them.
_RETIRED = {
    "hive.enforce.bucketing",
    "hive.enforce.sorting",
    "hive.llap.zk.sm.keytab.file",
    "hive.llap.zk.sm.principal",
    "hive.mapred.supports.subdirectories",
    "hive.outerjoin.supports.filters",
}

_TIME_ZONE = re.compile(r"\Atime\s+zone\s", re.IGNORECASE)
_INTEGER = re.compile(r"[+-]?\d{1,40}")
_FLOAT = re.compile(r"\s*[+-]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[fFdD]?)\s*")
_SECRET = re.compile("password|paswd|pswd", re.IGNORECASE)

_IS_OF_TYPE: dict[str, Callable[[str], object]] = {
    "INT": lambda value: _INTEGER.fullmatch(value) and -(2**31) <= int(value) < 2**31,
    "LONG": lambda value: _INTEGER.fullmatch(value) and -(2**63) <= int(value) < 2**63,
    "FLOAT": _FLOAT.fullmatch,
}

_UNDEFINED = {
    "env": "an environmental variable",
    "hiveconf": "a hive configuration variable",
    "hivevar": "a hive variable",
    "system": "a system property",
}


def expand_variables(text: str, settings: Settings) -> str:
    if "${" not in text or not settings.flag("hive.variable.substitute"):
        return text
    return substitute(text, settings.variable, settings.number("hive.variable.substitute.depth"))


def run_set(arguments: str, settings: Settings) -> Result:
    if arguments in ("", "-v"):
        return _show(_list_settings(settings, with_defaults=arguments == "-v"))
    name, assigns, value = _TIME_ZONE.sub("hive.local.time.zone=", arguments).partition("=")
    if not assigns:
        return _show([_describe(name, settings)])
    assign(name.strip(), expand_variables(value.strip(), settings), settings)
    return Result()


def run_reset(arguments: str, settings: Settings) -> Result:
    keys = [key for key in arguments.split() if key != "-d"]
    if arguments and not keys:
        raise CommandError("No variable names specified")
    for key in keys or list(settings.changed):
        if "-d" in arguments.split() and (value := default(key)) is not None:
            settings.set(key, value)
        else:
            settings.reset(key)
    return Result()


@contextmanager
def overlaid(
    settings: Settings, values: Mapping[str, str], variables: Mapping[str, str] | None = None
) -> Iterator[None]:
    """Let some settings and variables hold only inside the block."""
    checked = Settings()
    for key, value in values.items():
        checked.set(key, value)
    layers = [(settings.changed, checked.changed), (settings.variables, variables or {})]
    hidden = [{key: store[key] for key in overlay if key in store} for store, overlay in layers]
    for store, overlay in layers:
        store.update(overlay)
    try:
        yield
    finally:
        for (store, overlay), before in zip(layers, hidden, strict=True):
            for key in overlay:
                store.pop(key, None)
            store.update(before)


def read_hive_site(settings: Settings) -> None:
    """Take the settings of $HIVE_CONF_DIR/hive-site.xml, if there is one. Nothing is connected to."""
    folder = os.environ.get("HIVE_CONF_DIR")
    if not folder or not (path := Path(folder, "hive-site.xml")).exists():
        return
    from xml.etree import ElementTree

    try:
        properties = ElementTree.parse(path).findall("property")
    except (OSError, LookupError, ValueError, ElementTree.ParseError) as error:
        raise CommandError(f"Cannot read {path}: {error}") from error
    for entry in properties:
        name, value = entry.findtext("name"), entry.findtext("value")
        if name and value:
            settings.set(name.strip(), value.strip(), initial=True)


def _show(lines: Iterable[str]) -> Result:
    return Result.of_lines(lines, ResultKind.TEXT, "set")


def assign(name: str, value: str, settings: Settings) -> None:
    namespace, _, key = name.partition(":")
    match namespace if key else None:
        case "hivevar":
            settings.variables[key] = value
        case "system":
            settings.system[key] = value
        case "env":
            raise CommandError("env:* variables can not be set.")
        case _:
            key = name.removeprefix("hiveconf:")
            if settings.flag("hive.conf.validation"):
                _validate(key, value, f"'SET {name}={value}' FAILED")
            if settings.is_listed(key, "hive.conf.restricted.list"):
                raise CommandError(
                    f"Cannot modify {key} at runtime. It is in the list of parameters that can't be "
                    "modified at runtime or is prefixed by a restricted variable"
                )
            if (key, value) == ("hive.ddl.output.format", "json"):
                raise UnsupportedError(
                    "SHOW and DESCRIBE in JSON", hint="--format json prints their rows so."
                )
            settings.set(key, value)


def _validate(key: str, value: str, failed: str) -> None:
    known = known_settings().get(key)
    if known is None:
        if key.startswith(("hive.", "hiveplay.")) and key not in _RETIRED and key not in DEFAULTS:
            raise CommandError(f"hive configuration {key} does not exists.", hint=_unknown_key_hint(key))
    elif known.type in _IS_OF_TYPE and not _IS_OF_TYPE[known.type](value):
        raise CommandError(f"{failed} because {key} expects {known.type} type value.")
    elif known.choices and value.lower() not in known.choices.lower().split(", "):
        raise CommandError(f"{failed} in validation : Invalid value.. expects one of [{known.choices}].")


def _unknown_key_hint(key: str) -> str:
    nearest = did_you_mean(key, [*known_settings(), *DEFAULTS], 0.85)
    return f"{nearest or ''} SET hive.conf.validation=false accepts any key.".lstrip()


def _is_hidden(name: str, settings: Settings) -> bool:
    if name.startswith(("env:", "system:")):
        return _SECRET.search(name) is not None
    return is_hidden(name.removeprefix("hiveconf:"), settings)


def _describe(name: str, settings: Settings) -> str:
    if _is_hidden(name, settings):
        return f"{name} is a hidden config"
    namespace = name.partition(":")[0]
    value = settings.get(name)
    if value is None:
        value = settings.variable(name)
    if value is not None:
        return f"{name}={value}"
    if namespace in _UNDEFINED:
        raise CommandError(f"{name} is undefined as {_UNDEFINED[namespace]}")
    return f"{name} is undefined"


def _list_settings(settings: Settings, with_defaults: bool) -> list[str]:
    keys = {*DEFAULTS, *settings.changed, *(known_settings() if with_defaults else ())}
    values = {key: settings.get(key) for key in keys}
    values |= {f"hivevar:{name}": value for name, value in settings.variables.items()}
    return [
        f"{key}={values[key]}"
        for key in sorted(values)
        if values[key] is not None and not is_secret(key, settings)
    ]
