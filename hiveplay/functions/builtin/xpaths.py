"""Functions that query XML with XPath 1.0."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hiveplay.datatypes.types import BIGINT, BOOLEAN, DOUBLE, FLOAT, INT, SMALLINT, STRING, ArrayType
from hiveplay.errors import ArgumentError
from hiveplay.functions.checks import check_primitive
from hiveplay.functions.definitions import Argument
from hiveplay.functions.failures import method_failure
from hiveplay.functions.signatures import scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import to_float, truncate, wrap

_TAKES = (STRING, STRING)
_NO_VALUE = "Hive fails on NULL or empty XML and on an invalid path. Use xpath_string, which gives NULL."


def _query(xml: str | None, path: str | None, kind: str, method: str) -> Any:
    """`method` is the Java result type and class, for the message of a failure."""
    from hiveplay.java.xpath import evaluate

    try:
        value = evaluate(xml or "", path or "", kind)
    except JavaError as error:
        raise method_failure(f"{method} String String", (xml, path), error.detail, error.hint) from None
    if value is None and kind != "string":
        raise method_failure(f"{method} String String", (xml, path), "null", _NO_VALUE)
    return value


def _check_xpath(arguments: Sequence[Argument]) -> None:
    if len(arguments) != 2:
        raise ArgumentError("Invalid number of arguments.")
    for index in (0, 1):
        check_primitive("xpath", arguments, index)


def _display_xpath(arguments: Sequence[str]) -> str:
    return "array ('" + "','".join(arguments) + "')"


@scalar("xpath", takes=_TAKES, returns=ArrayType(STRING), check=_check_xpath, display=_display_xpath)
def xpath(xml: str, path: str) -> list[str]:
    """Return the texts and attributes that `path` selects in `xml`. Elements themselves give nothing.

    > SELECT xpath('<r><n>1</n><n>2</n></r>', 'r/n/text()');
    ["1","2"]
    """
    from hiveplay.java.xpath import evaluate

    return evaluate(xml, path, "nodes") or []


@scalar("xpath_string", takes=_TAKES, returns=STRING, java="xml.UDFXPathString")
def xpath_string(xml: str, path: str) -> Any:
    """Return the text of the first node that `path` selects in `xml`, or '' if there is none.

    > SELECT xpath_string('<r><n>1</n><n>2</n></r>', 'r/n[2]');
    2
    """
    return _query(xml, path, "string", "Text xml.UDFXPathString")


@scalar("xpath_boolean", takes=_TAKES, returns=BOOLEAN, java="xml.UDFXPathBoolean", accepts_nulls=True)
def xpath_boolean(xml: str | None, path: str | None) -> Any:
    """Return whether `path` selects anything in `xml`, or is true of it.

    > SELECT xpath_boolean('<r><n>1</n></r>', 'r/n = 1');
    true
    """
    return _query(xml, path, "boolean", "boolean xml.UDFXPathBoolean")


@scalar(
    "xpath_double",
    "xpath_number",
    takes=_TAKES,
    returns=DOUBLE,
    java="xml.UDFXPathDouble",
    accepts_nulls=True,
)
def xpath_double(xml: str | None, path: str | None) -> Any:
    """Return the value of `path` in `xml` as a DOUBLE, which is NaN if it is no number.

    > SELECT xpath_double('<r><n>1</n><n>2</n></r>', 'sum(r/n) div 2');
    1.5
    """
    return _query(xml, path, "number", "double xml.UDFXPathDouble")


@scalar("xpath_float", takes=_TAKES, returns=FLOAT, java="xml.UDFXPathFloat", accepts_nulls=True)
def xpath_float(xml: str | None, path: str | None) -> float:
    """Return the value of `path` in `xml` as a FLOAT, which is NaN if it is no number.

    > SELECT xpath_float('<r><n>2.5</n></r>', 'r/n');
    2.5
    """
    return to_float(_query(xml, path, "number", "float xml.UDFXPathFloat"))


@scalar("xpath_long", takes=_TAKES, returns=BIGINT, java="xml.UDFXPathLong", accepts_nulls=True)
def xpath_long(xml: str | None, path: str | None) -> int:
    """Return the value of `path` in `xml` as a BIGINT, which is 0 if it is no number.

    > SELECT xpath_long('<r><n>1</n><n>2</n></r>', 'sum(r/n)');
    3
    """
    return truncate(_query(xml, path, "number", "long xml.UDFXPathLong"), 64)


@scalar("xpath_int", takes=_TAKES, returns=INT, java="xml.UDFXPathInteger", accepts_nulls=True)
def xpath_int(xml: str | None, path: str | None) -> int:
    """Return the value of `path` in `xml` as an INT, which is 0 if it is no number.

    > SELECT xpath_int('<r><n>1</n><n>2</n></r>', 'count(r/n)');
    2
    """
    return truncate(_query(xml, path, "number", "int xml.UDFXPathInteger"))


@scalar("xpath_short", takes=_TAKES, returns=SMALLINT, java="xml.UDFXPathShort", accepts_nulls=True)
def xpath_short(xml: str | None, path: str | None) -> int:
    """Return the value of `path` in `xml` as a SMALLINT, which is 0 if it is no number.

    > SELECT xpath_short('<r n="7"/>', 'r/@n');
    7
    """
    return wrap(truncate(_query(xml, path, "number", "short xml.UDFXPathShort")), 16)
