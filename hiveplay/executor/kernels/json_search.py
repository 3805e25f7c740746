"""Finds values in a column of JSON, and builds no objects.

One pattern proves that a row is well formed. Most rows of a column have the keys of one of its first, in the
same order: that is a small pattern, after which a plain search finds a key. In the others, further patterns
skip to a member. No pattern has a group, so that RE2 runs each as an automaton.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from threading import local
from typing import Any, TypeAlias
from weakref import ref

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.errors import HiveError
from hiveplay.executor.kernels.registry import Partial, either
from hiveplay.java.jackson import read_json
from hiveplay.vectors.columns import content, null_where, patch, put, rebuild_lists
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.searching import find_bytes, starts_with_any
from hiveplay.vectors.slices import bounds_of, byte_slices, bytes_of

#: How deep the rows may nest on each try, and how many rows repay compiling its pattern.
TRIES = {3: 1000, 4: 5000, 5: 25_000}
#: So many rows are tried as the model, unless they are longer than this.
_CANDIDATES, _LONGEST_MODEL = 3, 4000

_BLANKS = r"[ \t\r\n]*"
_PLAIN_STRING = r'"[^"\\]*"'
_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NUMBER = r"-?(?:0|[1-9]\d{0,30})(?:\.\d+)?(?:[eE][+-]?\d+)?"
LOOSE_STRING = r'"(?:[^"\\]|\\.)*"'
_SCALAR = f"{_STRING}|{_NUMBER}|true|false|null"

#: A key, an index, or None for `[*]`.
Step: TypeAlias = str | int | None

_latest = local()


@cache
def _container(depth: int) -> str:
    inner = f"|{_container(depth - 1)}" if depth > 1 else ""
    value = f"{_BLANKS}(?:{_SCALAR}{inner}){_BLANKS}"
    member = f"{_BLANKS}{_PLAIN_STRING}{_BLANKS}:{value}"
    return rf"\{{(?:{member}(?:,{member})*|{_BLANKS})\}}|\[(?:{value}(?:,{value})*|{_BLANKS})\]"


def _nested(depth: int) -> str:
    """Match an array or an object that is known to be well formed."""
    return rf'[{{\[](?:[^"{{}}\[\]]|{LOOSE_STRING}{"|" + _nested(depth - 1) if depth > 1 else ""})*[}}\]]'


_NESTED = _nested(max(TRIES))
_VALUE = rf'(?:{LOOSE_STRING}|{_NESTED}|[^"{{}}\[\], \t\r\n]+)'


def _literal(text: str) -> str:
    return "".join([f"\\x{byte:02x}" for byte in text.encode(errors="replace")])


def _differs(pattern: str, texts: pa.Array) -> pa.Array:
    return pc.invert(pc.match_substring_regex(texts.view(pa.binary()), f"^(?:{pattern})"))


def is_plain_key(key: str | None) -> bool:
    return key is not None and not re.search(r'["\\]', key)


def is_worthwhile(texts: pa.Array) -> bool:
    return len(texts) >= min(TRIES.values())


def _item_of(items: list[Any]) -> Any:
    return next((item for item in items if isinstance(item, dict | list)), None)


def _shape_of(model: Any) -> str:
    """Match the values that have the model's keys, and any scalars."""
    if isinstance(model, dict):
        members = [f'"{_literal(key)}": ?(?:{_shape_of(value)})' for key, value in model.items()]
        return rf"\{{{', ?'.join(members)}\}}"
    if isinstance(model, list):
        item = _shape_of(_item_of(model))
        return rf"\[(?:(?:{item})(?:, ?(?:{item}))*)?\]"
    return _SCALAR


def _is_unlike(model: Any, texts: pa.Array) -> pa.Array:
    return _differs(_shape_of(model) + "$", texts)


def _members(model: Any, depth: int = 1) -> Iterator[tuple[str | None, int]]:
    """Yield each key of a shape in the order of the text, with its depth. An array counts as the key None."""
    if isinstance(model, list):
        yield None, depth
        yield from _members(_item_of(model), depth + 1)
    for key, value in model.items() if isinstance(model, dict) else ():
        yield key, depth
        yield from _members(value, depth + 1)


class _Documents:
    """What is known of a column's rows, for all the paths that a query asks of it."""

    def __init__(self, texts: pa.Array) -> None:
        self.source = ref(texts)
        self.model = _model_of(texts)
        self.is_unlike = texts.is_valid() if self.model is None else _is_unlike(self.model, texts)
        self.unlike = texts.filter(self.is_unlike)

    @cached_property
    def is_malformed(self) -> pa.Array:
        """Flag those of the rows unlike the model that are not known to be well formed."""
        is_odd = self.unlike.is_valid()
        for depth, fewest in TRIES.items():
            if is_odd.true_count >= fewest:
                is_odd = patch(is_odd, is_odd, self.unlike, partial(_differs, _container(depth)))
        return is_odd


def _is_findable(key: str | None) -> bool:
    """A search for any other key might find what lies between two strings."""
    return key is None or (is_plain_key(key) and key[:1] not in ",:]} ")


def _model_of(texts: pa.Array) -> Any:
    """Return the value of one of the first rows, if a good part of the next rows have its shape."""
    sample = texts[:256].drop_null()
    for text in sample[:_CANDIDATES].to_pylist():
        try:
            model = read_json(text) if len(text) <= _LONGEST_MODEL and text.count("[") <= 100 else None
        except HiveError:
            continue
        members = list(_members(model))
        is_usable = members and all(depth < max(TRIES) and _is_findable(key) for key, depth in members)
        if is_usable and 3 * _is_unlike(model, sample).false_count > len(sample):
            return model
    return None


def locate(texts: pa.Array, steps: Sequence[Step]) -> tuple[Partial, bool]:
    """Return the text of the value that keys and indexes lead to, and whether keys may repeat in it.

    A row is odd if it may be malformed, or if more than a known shape is needed to go through an array.
    """
    documents: _Documents | None = getattr(_latest, "documents", None)
    if not documents or documents.source() is not texts:
        _latest.documents = documents = _Documents(texts)
    tokens, is_odd = _in_model(null_where(documents.is_unlike, texts), documents.model, steps)
    if not len(unlike := documents.unlike):
        return Partial(tokens, is_odd), False
    others, are_odd = _follow(null_where(documents.is_malformed, unlike), steps)
    # What does not even start as JSON has no value.
    starts_well = pc.match_substring_regex(
        null_where(pc.invert(documents.is_malformed), unlike), rf"^{_BLANKS}[{{\[]"
    )
    flags = put(documents.is_unlike, documents.is_unlike, either(starts_well, are_odd))
    return Partial(put(tokens, documents.is_unlike, others), either(is_odd, flags)), True


def _in_model(texts: pa.Array, model: Any, steps: Sequence[Step]) -> Partial:
    """A member's value reaches from its key to the next one."""
    for place, step in enumerate(steps):
        if (
            isinstance(model, list)
            and (found := _gathered(texts, _item_of(model), steps[place:])) is not None
        ):
            return Partial(found, None)
        if model is None or (isinstance(model, dict) and step not in model):
            return Partial(pa.nulls(len(texts), pa.string()), None)
        keys = list(model)[list(model).index(step) :][:2] if isinstance(model, dict) else []
        first_depths = dict(reversed(list(_members(model))))
        if not keys and not (isinstance(model, list) and isinstance(step, int)):
            return _follow(texts, steps[place:])
        if not keys or any(first_depths[key] > 1 for key in keys):
            texts, model = _follow(texts, [step]).values, model[step] if keys else _item_of(model)
            continue
        starts = find_bytes(texts, f'"{step}":') + len(f'"{step}":'.encode())
        ends = (find_bytes(texts, f'"{keys[1]}":') if keys[1:] else pc.binary_length(texts)) - 1
        starts, ends = starts + _count_blanks(texts, starts), ends - _count_blanks(texts, ends)
        texts, model = byte_slices(texts, starts, ends), model[step]
    return Partial(texts, None)


def _gathered(arrays: pa.Array, item: Any, steps: Sequence[Step]) -> pa.Array | None:
    """Follow `[*].key` or `.key` through arrays of objects, where that is a scalar and its key is unique."""
    key, keys = steps[-1], [key for key, _ in _members(item)]
    if list(steps[:-1]) not in ([], [None]) or not isinstance(item, dict) or not isinstance(key, str):
        return None
    if keys.count(key) != 1 or isinstance(item.get(key, []), dict | list):
        return None
    pieces = pc.list_slice(pc.split_pattern(arrays, f'"{key}":'), 1)
    tokens = _follow(pc.ascii_ltrim(pieces.flatten(), " "), ()).values
    listed = pc.if_else(pc.equal(tokens, "null"), "", pc.binary_join_element_wise(",", tokens, ""))
    items = pc.binary_join(rebuild_lists(pieces, lambda _: listed), "")
    items = pc.binary_replace_slice(null_where(pc.equal(items, ""), items), 0, 1, "")
    # `[*]` makes an array of one object that object.
    is_lone = pc.and_(pc.equal(pieces.value_lengths(), 1), len(steps) > 1)
    return pc.if_else(is_lone, items, pc.binary_join_element_wise("[", items, "]", ""))


def _count_blanks(texts: pa.Array, places: pa.Array) -> pa.Array:
    """Give 1 where a string has a blank at its place, and else 0."""
    found = gather(bytes_of(texts), pc.add(bounds_of(texts)[:-1], places))
    return pc.equal(found, pa.scalar(ord(" "), pa.uint8())).cast(places.type)


def _follow(rests: pa.Array, steps: Sequence[Step]) -> Partial:
    is_odd = None
    for place, step in enumerate(steps, 1):
        if step is None:
            if place < len(steps):
                return Partial(pa.nulls(len(rests), pa.string()), rests.is_valid())
            rests = pc.if_else(_step(rests, 1).is_valid(), rests, _step(rests, 0))
            break
        if isinstance(step, str):
            is_odd = either(is_odd, starts_with_any(rests, "["))
        rests = _step(rests, step)
    return Partial(byte_slices(rests, 0, _first_lengths(rests)), is_odd)


def _after(texts: pa.Array, pattern: str) -> pa.Array:
    """Return what follows a pattern at the start of each string, or NULL."""
    rests = pc.replace_substring_regex(texts.view(pa.binary()), f"^{pattern}", "").view(pa.string())
    return null_where(pc.equal(pc.binary_length(rests), pc.binary_length(texts)), rests)


def _step(texts: pa.Array, step: str | int) -> pa.Array:
    """Skip to an element, or to the last member with a key, which is the one that counts."""
    if isinstance(step, int):
        return _after(texts, rf"\[{_BLANKS}(?:{_VALUE}{_BLANKS},{_BLANKS}){{{step}}}")
    key = _literal(step)
    return _after(texts, rf'\{{(?:[^"{{}}\[\]]|{LOOSE_STRING}|{_NESTED})*"{key}"{_BLANKS}:{_BLANKS}')


def _first_lengths(rests: pa.Array) -> pa.Array:
    """Measure the value that each string starts with. Only those with escapes or brackets need a pattern."""
    sizes, is_string = pc.binary_length(rests), starts_with_any(rests, '"')
    if not is_string.false_count and b"\\" not in content(rests):
        ends = find_bytes(pc.binary_slice(rests.view(pa.binary()), 1, 2**31 - 1).view(pa.string()), '"')
        return pc.add(ends, pa.scalar(2, pa.int32()))
    lengths = pc.subtract(sizes, pc.binary_length(pc.ascii_ltrim(rests, "0123456789+-.Eaeflnrstu")))
    return patch(lengths, pc.equal(lengths, 0), rests, _matched_lengths)


def _matched_lengths(rests: pa.Array) -> pa.Array:
    return pc.subtract(pc.binary_length(rests), pc.binary_length(_after(rests, _VALUE)))
