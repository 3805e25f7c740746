"""Kernels for LIKE and regular expressions.

Arrow's engine is RE2. It gets only patterns in the plain subset that means the same to it as to Java, and
only text without the characters on which the two disagree about `.`, `$` and `\\s`.
"""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.kernels.distinct import by_definition
from hiveplay.executor.kernels.registry import Datum, Kernel, kernel, known_constants
from hiveplay.java.plain_regexes import plain_tokens
from hiveplay.java.regexes import literal_text
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, list_offsets, null_where, patch

_BREAKS = [character.encode() for character in "\n\r\v\x85\u2028\u2029"]
_SAMPLE_ROWS = 4096
_SIMPLE_LIKE = re.compile(r"%?[^%_]*%?")


def _capturing(tokens: list[re.Match[str]], group: int | None) -> str:
    """Write the pattern so that only one group captures, under the name `found`."""
    pieces, count = [], 0
    for token in tokens:
        count += token[0] == "("
        pieces.append(token[0] if token[0] != "(" else "(?P<found>" if count == group else "(?:")
    return f"(?P<found>{''.join(pieces)})" if group == 0 else "".join(pieces)


def _sparing_repeats(compute: Kernel) -> Kernel:
    """Matching costs many times more than finding the distinct values."""

    def run(texts: pa.Array) -> pa.Array | None:
        sample = texts[:_SAMPLE_ROWS]
        if len(sample.unique()) * 2 > len(sample):
            return compute(texts)
        encoded = texts.dictionary_encode()
        results = compute(encoded.dictionary)
        return None if results is None else results.take(encoded.indices)

    return run


def _on_one_line(compute: Kernel) -> Kernel:
    compute = _sparing_repeats(compute)

    def run(texts: pa.Array, *_: Datum) -> pa.Array | None:
        data = content(texts)
        return (
            None
            if any(character[-1] in data and character in data for character in _BREAKS)
            else compute(texts)
        )

    return run


@kernel("like")
def like(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or "\\" in (pattern := given[0]):
        return None
    if not _SIMPLE_LIKE.fullmatch(pattern):
        return _on_one_line(lambda texts: pc.match_like(texts, pattern))
    part = pattern.strip("%")
    match pattern.startswith("%"), pattern.endswith("%"):
        case False, False:
            return lambda texts, whole: pc.equal(texts, whole)
        case False, True:
            return lambda texts, _: pc.starts_with(texts, part)
        case True, False:
            return lambda texts, _: pc.ends_with(texts, part)
    # RE2 finds a literal sooner than Arrow's own search does.
    literal = "".join([f"\\x{{{ord(character):x}}}" for character in part])
    return lambda texts, _: pc.match_substring_regex(texts, literal)


@kernel("regexp")
def regexp(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not plain_tokens(given[0]):
        return None
    return _on_one_line(lambda texts: pc.match_substring_regex(texts, given[0]))


@kernel("regexp_extract")
def regexp_extract(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not (tokens := plain_tokens(given[0])):
        return None
    group = given[1] if given[1:] else 1
    if not 0 <= group <= re.compile(given[0]).groups:
        return None
    pattern = _capturing(tokens, group)

    def extract(texts: pa.Array) -> pa.Array:
        (found,) = pc.extract_regex(texts, pattern).flatten()
        # An empty group may be one that took no part in the match, which is NULL.
        is_odd = pc.equal(found, "")
        return patch(
            pc.if_else(texts.is_valid(), found.fill_null(""), None), is_odd, texts, by_definition(call, given)
        )

    return _on_one_line(extract)


@kernel("regexp_replace")
def regexp_replace(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not plain_tokens(given[0]) or re.search(given[0], ""):
        return None
    pattern, replacement = given
    groups = min(re.compile(pattern).groups, 9)
    if not re.fullmatch(rf"(?:[^\\$]|\$[0-{groups}](?![0-9]))*", replacement):
        return None
    return _on_one_line(
        lambda texts: pc.replace_substring_regex(texts, pattern, replacement.replace("$", "\\"))
    )


@kernel("split")
def split(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given:
        return None
    if separator := literal_text(given[0]):
        return lambda texts, _: pc.split_pattern(texts, separator)
    tokens = plain_tokens(given[0])
    if not tokens or any(token["anchor"] for token in tokens) or re.search(given[0], ""):
        return None
    return _on_one_line(lambda texts: pc.split_pattern_regex(texts, _capturing(tokens, None)))


@kernel("str_to_map")
def str_to_map(call: Call) -> Kernel | None:
    given = known_constants(call)
    if given is None:
        return None
    between, within = [literal_text(pattern) for pattern in [*given, *[",", ":"][len(given) :]]]
    if not between or not within:
        return None

    def run(texts: pa.Array, *_: Datum) -> pa.Array | None:
        pairs = pc.split_pattern(texts, between)
        halves = pc.split_pattern(pairs.flatten(), within, max_splits=1)
        starts = halves.offsets[:-1]
        keys = halves.values.take(starts)
        owned = pc.binary_join_element_wise(pc.list_parent_indices(pairs).cast(pa.string()), keys, ":")
        # Hive drops empty pairs at the end, and merges pairs with one key.
        if pc.ends_with(texts, between).true_count or len(owned.unique()) < len(owned):
            return None
        values = halves.values.take(pc.add(null_where(pc.equal(halves.value_lengths(), 1), starts), 1))
        entries = pa.StructArray.from_arrays([keys, values], names=["key", "value"])
        return pa.ListArray.from_arrays(list_offsets(pairs), entries)

    return run
