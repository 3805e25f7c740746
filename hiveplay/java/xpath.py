"""XPath 1.0 as Hive runs it: from the document node, blind to namespaces, and without external entities."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Any

from lxml import etree

from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import BLANKS

_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"


def evaluate(xml: str, path: str, kind: str) -> Any:
    """Return the "string", "boolean", "number" or values of "nodes"; None for no XML or an invalid path."""
    if not xml or not _is_valid(path):
        return None
    found: list[Any] = []
    try:
        document = _parse(xml)
    except etree.XMLSyntaxError as error:
        hint = f"The XML is not well formed: {error.msg}"
        raise JavaError("RuntimeException", f"Error loading expression '{path}'", hint=hint) from None
    # lxml starts at the root element. Only inside a predicate can the document node be the context.
    query = f"(/)[keep({path}, string({path}), boolean({path}))]"
    try:
        document.xpath(query, extensions={(None, "keep"): lambda _, *results: found.extend(results)})
    except etree.XPathError:
        return None
    value, text, truth = found
    if kind == "nodes":
        if not isinstance(value, list):
            raise JavaError("RuntimeException", f"Invalid expression '{path}'")
        return [_node_value(node) for node in value if isinstance(node, str) or callable(node.tag)]
    if kind == "number":
        return float(value) if isinstance(value, float | bool) else _number(text)
    return str(text) if kind == "string" else truth


@lru_cache(maxsize=256)
def _is_valid(path: str) -> bool:
    try:
        etree.XPath(path)
    except (etree.XPathError, ValueError):
        return False
    return True


@lru_cache(maxsize=4)
def _parse(xml: str) -> Any:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", no_network=True)
    root = etree.fromstring(xml.encode(), parser)
    if "xmlns" in xml:
        for element in root.iter(etree.Element):
            element.tag = etree.QName(element).localname
            for name in [name for name in element.attrib if not name.startswith(_XML_NAMESPACE)]:
                element.set(etree.QName(name).localname, element.attrib.pop(name))
    return root


def _node_value(node: Any) -> str:
    """Texts and attributes are strings already. The others here are comments and processing instructions."""
    return str(node if isinstance(node, str) else node.text)


def _number(text: str) -> float:
    text = text.strip(BLANKS)
    return float(text) if _NUMBER.fullmatch(text) else math.nan
