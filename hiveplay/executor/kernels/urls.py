"""Kernels for web addresses of the usual form: HTTP, a plain host name, and no blanks."""

from __future__ import annotations

import binascii
import re

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import STRING
from hiveplay.executor.kernels.registry import (
    Datum,
    Kernel,
    Partial,
    constant_at,
    either,
    kernel,
    known_constants,
)
from hiveplay.executor.kernels.strings import with_long_characters
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, null_where, offsets_of
from hiveplay.vectors.searching import find_bytes
from hiveplay.vectors.slices import byte_slices, from_bytes, translate_bytes
from hiveplay.vectors.stray_bytes import decode_column

_HOST, _PORT = r"[\w.-]+", r"(?::\d{1,9})?"
_PATH, _QUERY = r"(?:/[^?#\x00- ]*)?", r"(?:\?[^#\x00- ]*)?"
#: Each pattern reads only as far as its part. Those of QUERY and REF take the mark before them along.
_PARTS = {
    "PROTOCOL": rf"(?P<part>https?)://{_HOST}{_PORT}(?:[/?#]|$)",
    "HOST": rf"https?://(?P<part>{_HOST}){_PORT}(?:[/?#]|$)",
    "AUTHORITY": rf"https?://(?P<part>{_HOST}{_PORT})(?:[/?#]|$)",
    "PATH": rf"https?://{_HOST}{_PORT}(?P<part>{_PATH})(?:[?#]|$)",
    "FILE": rf"https?://{_HOST}{_PORT}(?P<part>{_PATH}{_QUERY})(?:#|$)",
    "QUERY": rf"https?://{_HOST}{_PORT}{_PATH}(?P<part>{_QUERY})(?:#|$)",
    "USERINFO": rf"https?://{_HOST}{_PORT}(?P<part>)(?:[/?#]|$)",
    "REF": rf"https?://{_HOST}{_PORT}{_PATH}{_QUERY}(?P<part>(?:#[^\x00- ]*)?)$",
}


def is_known(part: str | None, key: str | None = None) -> bool:
    """Hive takes the key for a regular expression."""
    return part in _PARTS and (key is None or (part == "QUERY" and bool(re.fullmatch(r"[\w-]+", key))))


def url_parts(urls: pa.Array, part: str, key: str | None = None) -> Partial:
    (found,) = pc.extract_regex(urls, f"^{_PARTS[part]}").flatten()
    is_odd = pc.and_(found.is_null(), urls.is_valid())
    if key:
        pairs = pc.binary_join_element_wise(pc.binary_replace_slice(found, 0, 1, "&"), "&", "")
        starts = find_bytes(pairs, f"&{key}=")
        starts = null_where(pc.less(starts, 0), starts) + len(f"&{key}=".encode())
        rests = byte_slices(pairs, starts, pc.binary_length(pairs))
        return Partial(byte_slices(rests, 0, find_bytes(rests, "&")), is_odd)
    if part in ("QUERY", "REF", "USERINFO"):
        found = pc.binary_replace_slice(null_where(pc.equal(found, ""), found), 0, 1, "")
    return Partial(found, is_odd)


@kernel("parse_url", is_costly=True)
def parse_url(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not is_known(*given):
        return None

    def run(urls: pa.Array, *_: pa.Scalar) -> Partial:
        found, is_odd = url_parts(urls, *given)
        # With a key, Hive fails on a NULL.
        return Partial(found, pc.or_(is_odd, urls.is_null()) if given[1:] else is_odd)

    return run


@kernel("reflect")
def url_decode(call: Call) -> Kernel | None:
    """Percent-encoding differs from quoted-printable, which Python decodes quickly, only in its mark."""
    java_class, method, *rest = [constant_at(call, place) for place in range(len(call.operands))]
    if (java_class, method) != ("java.net.URLDecoder", "decode") or set(call.bound.takes) != {STRING}:
        return None
    if not rest or [str(name).upper() for name in rest[1:]] not in ([], ["UTF-8"], ["UTF8"]):
        return None

    def run(_: Datum, __: Datum, texts: pa.Array, *___: Datum) -> Partial:
        texts = translate_bytes(texts, lambda byte: ord(" ") if byte == ord("+") else byte)
        if b"%" not in content(texts):
            return Partial(texts, None)
        is_odd = pc.invert(pc.match_substring_regex(texts, "^(?:[^%]|%[0-9a-fA-F]{2})*$"))
        plain = pc.if_else(is_odd.fill_null(True), "", texts)
        data = binascii.a2b_qp(content(plain).replace(b"=", b"=3D").replace(b"%", b"="))
        sizes = pc.binary_length(plain) - pc.count_substring(plain, "%") * 2
        decoded = decode_column(from_bytes(data, offsets_of(sizes.cast(pa.int32())), texts, pa.binary()))
        return Partial(decoded, either(is_odd, with_long_characters(decoded)))

    return run
