"""Kernels for LIKE and regular expressions.

Arrow's engine is RE2. It gets only patterns in the plain subset that means the same to it as to Java, and
only text without the characters on which the two disagree about `.`, `$` and `\\s`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.kernels.containers import parents_of
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    as_arrays,
    constant_at,
    either,
    kernel,
    known_constants,
)
from hiveplay.executor.kernels.strings import with_long_characters
from hiveplay.java.exceptions import JavaError
from hiveplay.java.plain_regexes import (
    disputed_text,
    may_match_nothing,
    plain_tokens,
    respelled,
    without_lookarounds,
)
from hiveplay.java.regexes import compile_regex, literal_text, replacement_parts
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, content_buffer, list_offsets, null_where, offsets_of
from hiveplay.vectors.indexes import INDEX, append, expand, gather, sizes_of
from hiveplay.vectors.maps import repeating_keys
from hiveplay.vectors.searching import find_bytes, regex_groups
from hiveplay.vectors.slices import character_places, keep_bytes

_SIMPLE_LIKE = re.compile(r"%?[^%_]*%?")
_LINE_BREAKS = r"[\n\r\x85\x{2028}\x{2029}]", "\n\r\x85\u2028\u2029"


def _where_undisputed(compute: Kernel, pattern: str | None = None) -> Kernel:
    """Leave over the rows in which the engines may differ about a pattern, or else that break a line."""
    disputed, characters = disputed_text(pattern) if pattern else _LINE_BREAKS
    marks = [character.encode() for character in characters]

    def run(texts: pa.Array, *_: Datum) -> Answer:
        data, is_odd = content(texts) if disputed else b"", None
        is_beyond_ascii = "[^" in disputed and not data.isascii()
        if is_beyond_ascii or any(mark[-1] in data and mark in data for mark in marks):
            is_odd = pc.match_substring_regex(texts, disputed)
        answer = compute(texts)
        values, is_left = answer if isinstance(answer, Partial) else (answer, None)
        return Partial(values, either(is_odd, is_left))

    return run


def _capturing(tokens: list[re.Match[str]], group: int | None) -> str:
    """Write the pattern so that only one group captures, under the name `found`."""
    pieces, count = [], 0
    for token in tokens:
        count += token[0] == "("
        pieces.append(token[0] if token[0] != "(" else "(?P<found>" if count == group else "(?:")
    return f"(?P<found>{''.join(pieces)})" if group == 0 else "".join(pieces)


def _like(pattern: str) -> Kernel | None:
    if re.search(r"\\(?![%_])", pattern):
        return None
    if not _SIMPLE_LIKE.fullmatch(pattern) or "\\" in pattern:
        return _where_undisputed(lambda texts: pc.match_like(texts, pattern))
    part = pattern.strip("%")
    match pattern.startswith("%"), pattern.endswith("%"):
        case False, False:
            return lambda texts, *_: pc.equal(texts, part)
        case False, True:
            return lambda texts, *_: pc.starts_with(texts, part)
        case True, False:
            return lambda texts, *_: pc.ends_with(texts, part)
    return lambda texts, *_: pc.greater_equal(find_bytes(texts, part), 0)


@kernel("like", "likeany", "likeall", is_costly=True)
def like(call: Call) -> Kernel | None:
    given = known_constants(call) or []
    tests = list(filter(None, map(_like, given)))

    def run(texts: pa.Array, *_: Datum) -> Answer:
        answers = [test(texts) for test in tests]
        parts = [answer if isinstance(answer, Partial) else Partial(answer, None) for answer in answers]
        found = reduce(pc.or_ if call.name == "likeany" else pc.and_, [part.values for part in parts])
        return Partial(found, either(*[part.is_odd for part in parts]))

    return run if given and len(tests) == len(given) else None


@kernel("like")
def like_each(call: Call) -> Kernel:
    """Takes the patterns whose only wildcards are a `%` at either end."""

    def run(*arguments: Datum) -> Answer:
        texts, patterns = as_arrays(*arguments)
        parts = pc.ascii_trim(patterns, "%")
        leads, trails = pc.starts_with(patterns, "%"), pc.ends_with(patterns, "%")
        sizes, marks = pc.binary_length(parts), pc.add(leads.cast(pa.int32()), trails.cast(pa.int32()))
        is_odd = pc.not_equal(sizes + marks, pc.binary_length(patterns))
        if any(mark in content(parts) for mark in b"%_\\"):
            is_odd = pc.or_(is_odd, pc.match_substring_regex(parts, r"[%_\\]"))
        places, spare = find_bytes(texts, parts), pc.binary_length(texts) - sizes
        is_found = pc.greater_equal(places, 0)
        # Only the first occurrence is known, which at the end need not be the last.
        ends_well = pc.or_(trails, pc.equal(places, spare))
        is_odd = pc.or_kleene(is_odd, pc.and_not(pc.and_(leads, is_found), ends_well))
        return Partial(pc.and_(pc.and_(is_found, pc.or_(leads, pc.equal(places, 0))), ends_well), is_odd)

    return run


def _pattern_of(call: Call) -> str:
    """Return the second operand for RE2, or nothing unless all but the first are constant."""
    given = known_constants(call)
    return respelled(given[0]) if given and _is_valid(given[0]) else ""


def _is_valid(pattern: str) -> bool:
    """Respelling hides a repeated name of a group."""
    try:
        return "(?<" not in pattern or bool(compile_regex(pattern))
    except JavaError:
        return False


@kernel("regexp", is_costly=True)
def regexp(call: Call) -> Kernel | None:
    pattern = without_lookarounds(_pattern_of(call)) or _pattern_of(call)
    if not plain_tokens(pattern, is_extended=True, needs_groups=False):
        return None
    if literal := literal_text(pattern):
        return lambda texts, _: pc.greater_equal(find_bytes(texts, literal), 0)
    return _where_undisputed(lambda texts: pc.match_substring_regex(texts, pattern), pattern)


@kernel("regexp_extract", is_costly=True)
def regexp_extract(call: Call) -> Kernel | None:
    pattern, group = _pattern_of(call), constant_at(call, 2) if call.operands[2:] else 1
    if (flat := without_lookarounds(pattern)) and group >= 0:
        pattern, group = flat, group + 1
    if (
        not (tokens := plain_tokens(pattern, is_extended=True))
        or not 0 <= group <= re.compile(pattern).groups
    ):
        return None
    capturing = _capturing(tokens, group)
    may_be_left_out = group and re.search(r"\||\)[?*{]", pattern)

    def extract(texts: pa.Array) -> Answer:
        matches = (regex_groups if may_be_left_out else pc.extract_regex)(texts, capturing)
        (found,) = matches.flatten()
        if not matches.null_count:
            return found
        return pc.if_else(pc.and_(matches.is_null(), texts.is_valid()), "", found)

    return _where_undisputed(extract, pattern)


def _is_one_character(tokens: list[re.Match[str]]) -> bool:
    """Tell whether a pattern matches runs of characters from a set."""
    atoms, bars = [token[0] for token in tokens[::2]], [token[0] for token in tokens[1::2]]
    shape = r"(?:\[.*\]|\\[^xb]|[^\\.$^|()])" + ("[+*]?" if len(atoms) == 1 else r"\+?")
    is_alternation = set(bars) <= {"|"} and len(bars) < len(atoms)
    return is_alternation and all(re.fullmatch(shape, atom, re.DOTALL) for atom in atoms)


def _dropper(is_dropped: Callable[[str], bool]) -> Kernel:
    """Dropping bytes takes a tenth of the time that RE2 takes where it finds many matches."""
    kept = [not is_dropped(chr(byte)) for byte in range(129)]
    return lambda texts, *_: keep_bytes(texts, kept + kept[-1:] * 127)


@kernel("regexp_replace", is_costly=True)
def regexp_replace(call: Call) -> Kernel | None:
    if not (tokens := plain_tokens(pattern := _pattern_of(call), is_extended=True)):
        return None
    replacement = constant_at(call, 2)
    # Java also finds an empty match right after another match, and RE2 does not.
    matches_once = pattern.startswith("^") and all(token[0] != "|" for token in tokens)
    if replacement and may_match_nothing(pattern) and not matches_once:
        return None
    if not replacement and _is_one_character(tokens):
        if pattern.isascii() and not re.search(r"\\x[89a-fA-F]", pattern):
            return _dropper(lambda character: not call.bound.evaluate(character, constant_at(call, 1), ""))
        # Each match costs far more than its length does.
        pattern = f"(?:{pattern})+"
    try:
        parts = replacement_parts(compile_regex(constant_at(call, 1)), replacement)
    except JavaError:
        return None
    texts, groups = [p for p in parts if isinstance(p, str)], [p for p in parts if isinstance(p, int)]
    if (literal := literal_text(pattern)) and not groups:
        return lambda values, *_: pc.replace_substring(values, literal, "".join(texts))
    if max(groups, default=0) > 9:
        return None
    rewrite = "".join([f"\\{p}" if isinstance(p, int) else p.replace("\\", "\\\\") for p in parts])
    return _where_undisputed(lambda values: pc.replace_substring_regex(values, pattern, rewrite), pattern)


def _characters(texts: pa.Array, _: Datum) -> Answer:
    """The empty pattern cuts after each character, so an empty piece comes last."""
    places, bounds = character_places(texts)
    counts = pc.add(sizes_of(bounds), 1).cast(INDEX)
    starts = gather(places, expand(bounds[:-1].cast(INDEX), counts)[1])
    offsets = append(starts, places[-1].as_py()).cast(pa.int32())
    pieces = pa.StringArray.from_buffers(len(starts), offsets.buffers()[1], content_buffer(texts))
    lists = pa.ListArray.from_arrays(offsets_of(counts).cast(pa.int32()), pieces, mask=texts.is_null())
    return Partial(lists, with_long_characters(texts))


@kernel("split")
def split(call: Call) -> Kernel | None:
    if constant_at(call, 1) == "":
        return _characters
    if separator := literal_text(pattern := _pattern_of(call)):
        return lambda texts, _: pc.split_pattern(texts, separator)
    tokens = plain_tokens(pattern, is_extended=True)
    if not tokens or any(token["anchor"] for token in tokens) or may_match_nothing(pattern):
        return None
    return _where_undisputed(lambda texts: pc.split_pattern_regex(texts, _capturing(tokens, None)), pattern)


@kernel("str_to_map")
def str_to_map(call: Call) -> Kernel | None:
    given = known_constants(call)
    if given is None:
        return None
    between, within = [literal_text(pattern) for pattern in [*given, *[",", ":"][len(given) :]]]
    if not between or not within:
        return None

    def run(texts: pa.Array, *_: Datum) -> Answer:
        pairs = pc.split_pattern(texts, between)
        halves = pc.split_pattern(pairs.flatten(), within, max_splits=1)
        starts, parents = halves.offsets[:-1], parents_of(pairs)
        keys = gather(halves.values, starts)
        # Hive drops empty pairs at the end, and merges pairs with one key.
        is_odd = pc.ends_with(texts, between)
        if len(repeated := repeating_keys(parents, keys)):
            is_odd = pc.or_(is_odd, pc.is_in(pa.arange(0, len(texts)), repeated))
        values = gather(halves.values, pc.add(null_where(pc.equal(halves.value_lengths(), 1), starts), 1))
        entries = pa.StructArray.from_arrays([keys, values], names=["key", "value"])
        return Partial(pa.ListArray.from_arrays(list_offsets(pairs), entries), is_odd)

    return run
