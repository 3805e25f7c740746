"""XPath 1.0 as Hive runs it: from the document node, blind to namespaces, and without external entities."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from lxml import etree

from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import BLANKS

_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_PREFIX = re.compile(r"\b(?!xml:)([A-Za-z_][\w.-]*):(?!:)")
_STRING = re.compile("'[^']*'|\"[^\"]*\"")
#: Java takes any symbol beyond ASCII, such as a full-width slash, for part of a name.
_STRING_OR_SYMBOL = re.compile(
    rf"({_STRING.pattern})|(?<=[\w\x80-\U0010ffff])[^\x00-\x7f\xb7\u0300-\u1fff\w]"
)
#: lxml reads a number such as 1e3, which XPath 1.0 does not have.
_EXPONENT = re.compile(r"(?<![\w.-])-?[0-9.]+[eE]")
_XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"


def evaluate(xml: str, path: str, kind: str) -> Any:
    """Return the "string", "boolean", "number" or values of "nodes"; None for no XML or an invalid path."""
    query = _query(path)
    if not xml or not query:
        return None
    found: list[Any] = []
    document, fault = _parse(xml)
    if fault:
        hint = f"The XML is not well formed: {fault}"
        raise JavaError("RuntimeException", f"Error loading expression '{path}'", hint=hint)
    # A name with a prefix is valid in a path, but never matches.
    prefixes = dict.fromkeys(_PREFIX.findall(path), "unmatched")
    try:
        document.xpath(
            query, namespaces=prefixes, extensions={(None, "keep"): lambda _, *results: found.extend(results)}
        )
    except etree.XPathError:
        return None
    value, text, truth = found
    if kind == "nodes":
        if not isinstance(value, list):
            raise JavaError("RuntimeException", f"Invalid expression '{path}'")
        return [_node_value(node) for node in value if isinstance(node, str) or callable(node.tag)]
    if kind == "number":
        return float(value) if isinstance(value, float | bool) else _number(text)
    if kind == "boolean":
        return truth
    is_number = isinstance(value, float) and math.isfinite(value)
    return f"{Decimal(repr(value + 0.0)).normalize():f}" if is_number else str(text)


@lru_cache(maxsize=256)
def _query(path: str) -> str | None:
    """Return the query that hands the path's value to `keep`, or None for an invalid path."""
    if _EXPONENT.search(_STRING.sub("", path)):
        return None
    path = _STRING_OR_SYMBOL.sub(lambda found: found[1] or "_unmatched_", path)
    try:
        etree.XPath(path)
    except (etree.XPathError, ValueError):
        return None
    # lxml starts at the root element. Only inside a predicate can the document node be the context.
    return f"(/)[keep({path}, string({path}), boolean({path}))]"


@lru_cache(maxsize=4)
def _parse(xml: str) -> tuple[Any, str | None]:
    """Return the root element, or else the first fault. An undeclared prefix is no fault."""
    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", no_network=True, recover=True)
    try:
        root = etree.fromstring(xml.encode(), parser)
    except etree.XMLSyntaxError as error:
        return None, error.msg
    for entry in parser.error_log.filter_from_errors():
        if entry.domain != etree.ErrorDomains.NAMESPACE:
            return None, entry.message
    if "xmlns" in xml or parser.error_log:
        for element in root.iter(etree.Element):
            element.tag = _local_name(element.tag)
            for name in [name for name in element.attrib if name.startswith("{")]:
                if not name.startswith(_XML_NAMESPACE):
                    element.set(_local_name(name), element.attrib.pop(name))
    return root, None


def _local_name(name: str) -> str:
    return re.split("[}:]", name)[-1] or "_"


def _node_value(node: Any) -> str:
    """Texts and attributes are strings already. The others here are comments and processing instructions."""
    return str(node if isinstance(node, str) else node.text)


def _number(text: str) -> float:
    text = text.strip(BLANKS)
    return float(text) if _NUMBER.fullmatch(text) else math.nan
