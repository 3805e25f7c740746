"""LIKE, and the functions that take one of Java's regular expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from hiveplay.datatypes.coercion import Group
from hiveplay.datatypes.types import BOOLEAN, INT, STRING, ArrayType, MapType
from hiveplay.errors import ArgumentCountError, ArgumentError
from hiveplay.functions.checks import check_count, check_groups, check_primitive
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.failures import method_failure
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.regexes import compile_regex, literal_text, splitter

_LIKE_PERCENT = re.compile(r"(?<!\\)%")
_LIKE_UNDERSCORE = re.compile(r"(?<!\\)_")
_LIKE_ESCAPE = re.compile(r"\\(?=[%_])")
_WITHIN_LINE = "[^\n\r\x85\u2028\u2029]"


@lru_cache(maxsize=1024)
def _like_test(pattern: str) -> Callable[[str], object]:
    stretches = [
        [_LIKE_ESCAPE.sub("", text) for text in _LIKE_UNDERSCORE.split(stretch)]
        for stretch in _LIKE_PERCENT.split(pattern)
    ]
    match stretches:
        case [[whole]]:
            return whole.__eq__
        case [[start], [""]]:
            return lambda text: text.startswith(start)
        case [[""], [end]]:
            return lambda text: text.endswith(end)
        case [[""], [middle], [""]]:
            return lambda text: middle in text
    # For any other pattern Hive uses a regular expression, whose wildcards stop at a line break.
    first, *others = [_WITHIN_LINE.join(map(re.escape, stretch)) for stretch in stretches]
    middles = "".join([f"(?>{_WITHIN_LINE}*?{stretch})" for stretch in others[:-1]])
    return re.compile(first + middles + (f"{_WITHIN_LINE}*{others[-1]}" if others else "")).fullmatch


@scalar(
    "like", takes=(STRING, STRING), returns=BOOLEAN, java="UDFLike", display=lambda a: f"({' like '.join(a)})"
)
def like(text: str, pattern: str) -> bool:
    """Return whether all of `text` fits `pattern`, in which `%` is any text and `_` any one character.

    > SELECT 'dwd_order' LIKE 'dwd%';
    true
    """
    return bool(_like_test(pattern)(text))


def _bind_like_many(
    word: str, arguments: Sequence[Argument], combine: Callable[[Iterable[object]], bool]
) -> BoundScalar:
    if len(arguments) < 2:
        raise ArgumentCountError(
            f"The like {word} operator requires at least one pattern for matching, got {len(arguments) - 1}"
        )
    for index in range(len(arguments)):
        check_groups(f"like{word}", arguments, index, Group.STRING, Group.VOID)
    return BoundScalar(
        (STRING,) * len(arguments),
        BOOLEAN,
        lambda text, *patterns: combine(_like_test(pattern)(text) for pattern in patterns),
    )


@generic("likeany")
def like_any(arguments: Sequence[Argument]) -> BoundScalar:
    """Return whether the text fits any of the LIKE patterns, or NULL if one of them is NULL.

    > SELECT 'dwd_order' LIKE ANY ('ods%', 'dwd%');
    true
    """
    return _bind_like_many("any", arguments, any)


@generic("likeall")
def like_all(arguments: Sequence[Argument]) -> BoundScalar:
    """Return whether the text fits all of the LIKE patterns, or NULL if one of them is NULL.

    > SELECT 'dwd_order' LIKE ALL ('dwd%', '%user');
    false
    """
    return _bind_like_many("all", arguments, all)


def _check_regexp(arguments: Sequence[Argument]) -> None:
    check_count("regexp", arguments, 2)
    for index in (0, 1):
        check_groups("regexp", arguments, index, Group.STRING)
    if arguments[1].value is not None:
        compile_regex(arguments[1].value)


@scalar(
    "regexp", "rlike", takes=(STRING, STRING), returns=BOOLEAN, check=_check_regexp, display=" regexp ".join
)
def regexp(text: str, pattern: str) -> bool:
    r"""Return whether the regular expression `pattern` matches anywhere in `text`.

    > SELECT 'order 66' RLIKE '\\d+$';
    true
    """
    if literal := literal_text(pattern):
        return literal in text
    return pattern != "" and compile_regex(pattern).search(text) is not None


@scalar("regexp_replace", takes=(STRING, STRING, STRING), returns=STRING, java="UDFRegExpReplace")
def regexp_replace(text: str, pattern: str, replacement: str) -> str:
    r"""Return `text` with each match of `pattern` replaced. In `replacement`, `$1` is the first group.

    > SELECT regexp_replace('13812345678', '(\\d{3})\\d{4}', '$1****');
    138****5678
    """
    try:
        return compile_regex(pattern).replace_all(text, replacement)
    except JavaError as error:
        method = "Text UDFRegExpReplace Text Text Text"
        raise method_failure(method, (text, pattern, replacement), error.detail, error.hint) from None


@scalar("regexp_extract", takes=(STRING, STRING, INT), returns=STRING, java="UDFRegExpExtract")
def regexp_extract(text: str, pattern: str, group: int | None = None) -> str | None:
    r"""Return a `group` of the first match of `pattern`, by default group 1, or '' if nothing matches.

    > SELECT regexp_extract('id=17&page=3', 'page=(\\d+)', 1);
    3
    """
    number = 1 if group is None else group
    try:
        regex = compile_regex(pattern)
        match = regex.search(text)
        if not match:
            return ""
        regex.check_group(number)
    except JavaError as error:
        method = "String UDFRegExpExtract String String" + " Integer" * (group is not None)
        raise method_failure(method, (text, pattern, group), error.detail, error.hint) from None
    found: str | None = match[number]
    return found


def _check_split(arguments: Sequence[Argument]) -> None:
    if len(arguments) != 2:
        raise ArgumentCountError("The function SPLIT(s, regexp) takes exactly 2 arguments.")
    for index in (0, 1):
        check_primitive("split", arguments, index)
    if isinstance(arguments[1].value, str):
        splitter(arguments[1].value)


@scalar("split", takes=(STRING, STRING), returns=ArrayType(STRING), check=_check_split)
def split(text: str, pattern: str) -> list[str]:
    r"""Return the pieces of `text` between the matches of the regular expression `pattern`.

    > SELECT split('a|b||c', '\\|');
    ["a","b","","c"]
    """
    return splitter(pattern)(text)


def _check_str_to_map(arguments: Sequence[Argument]) -> None:
    if not all(argument.type.is_text for argument in arguments[:3]):
        raise ArgumentError("All argument should be string/character type")


@scalar(
    "str_to_map",
    takes=(STRING, STRING, STRING),
    returns=MapType(STRING, STRING),
    check=_check_str_to_map,
    accepts_nulls=True,
    display=compact("str_to_map"),
)
def str_to_map(
    text: str | None, between: str | None = None, within: str | None = None
) -> dict[str, str | None]:
    """Return a map from pairs. Regular expressions stand `between` them (',') and `within` them (':').

    > SELECT str_to_map('os=ios&v=17', '&', '=');
    {"os":"ios","v":"17"}
    """
    if text is None:
        return {}
    pairs = splitter("," if between is None else between)(text)
    while text and pairs and not pairs[-1]:
        pairs.pop()
    cut = splitter(":" if within is None else within, 1)
    return {key: rest[0] if rest else None for key, *rest in map(cut, pairs)}
