"""Kernels for LIKE and regular expressions.

Arrow's engine is RE2. It gets only patterns in the plain subset that means the same to it as to Java, and
only text without the characters on which the two disagree about `.`, `$` and `\\s`.
"""

from __future__ import annotations

import re
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    constant_at,
    either,
    kernel,
    known_constants,
)
from hiveplay.java.plain_regexes import needs_ascii, plain_tokens
from hiveplay.java.regexes import literal_text
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, list_offsets, null_where

_BREAKS = [character.encode() for character in "\n\r\v\x85\u2028\u2029"]
_SIMPLE_LIKE = re.compile(r"%?[^%_]*%?")

_UNICODE_ESCAPE = re.compile(r"\\u((?!00[0-7]|d[89a-f])[0-9a-f]{4})|\\.", re.IGNORECASE)


def _on_one_line(compute: Kernel, pattern: str = "") -> Kernel:
    """Leave over the rows with a line break, and under `\\b` or `(?i)` those that are not ASCII."""
    keeps_to_ascii = needs_ascii(pattern)

    def run(texts: pa.Array, *_: Datum) -> Answer:
        data, is_odd = content(texts), None
        if any(character[-1] in data and character in data for character in _BREAKS):
            is_odd = pc.match_substring_regex(texts, r"[\n\r\v\x85\x{2028}\x{2029}]")
        if keeps_to_ascii and not data.isascii():
            is_odd = either(is_odd, pc.invert(pc.string_is_ascii(texts)))
        answer = compute(texts)
        values, is_left = answer if isinstance(answer, Partial) else (answer, None)
        return Partial(values, either(is_odd, is_left))

    return run


def _spelled_out(pattern: str) -> str:
    """Replace `\\uXXXX`, which RE2 lacks, where it stands for a character that means only itself."""
    return _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[0], pattern)


def _capturing(tokens: list[re.Match[str]], group: int | None) -> str:
    """Write the pattern so that only one group captures, under the name `found`."""
    pieces, count = [], 0
    for token in tokens:
        count += token[0] == "("
        pieces.append(token[0] if token[0] != "(" else "(?P<found>" if count == group else "(?:")
    return f"(?P<found>{''.join(pieces)})" if group == 0 else "".join(pieces)


def _like(pattern: str) -> Kernel | None:
    if "\\" in pattern:
        return None
    if not _SIMPLE_LIKE.fullmatch(pattern):
        return _on_one_line(lambda texts: pc.match_like(texts, pattern))
    part = pattern.strip("%")
    match pattern.startswith("%"), pattern.endswith("%"):
        case False, False:
            return lambda texts, *_: pc.equal(texts, part)
        case False, True:
            return lambda texts, *_: pc.starts_with(texts, part)
        case True, False:
            return lambda texts, *_: pc.ends_with(texts, part)
    # RE2 finds a literal sooner than Arrow's own search does.
    literal = "".join([f"\\x{{{ord(character):x}}}" for character in part])
    return lambda texts, *_: pc.match_substring_regex(texts, literal)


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


def _pattern_of(call: Call) -> str:
    """Return the second operand for RE2, or nothing unless all but the first are constant."""
    given = known_constants(call)
    return _spelled_out(given[0]) if given else ""


@kernel("regexp", is_costly=True)
def regexp(call: Call) -> Kernel | None:
    if not plain_tokens(pattern := _pattern_of(call), for_ascii=True, may_repeat_groups=True):
        return None
    return _on_one_line(lambda texts: pc.match_substring_regex(texts, pattern), pattern)


@kernel("regexp_extract", is_costly=True)
def regexp_extract(call: Call) -> Kernel | None:
    if not (tokens := plain_tokens(pattern := _pattern_of(call), for_ascii=True)):
        return None
    group = constant_at(call, 2) if call.operands[2:] else 1
    if not 0 <= group <= re.compile(pattern).groups:
        return None
    capturing = _capturing(tokens, group)
    may_be_left_out = group and re.search(r"\||\)\?", pattern)

    def extract(texts: pa.Array) -> Answer:
        (found,) = pc.extract_regex(texts, capturing).flatten()
        # An empty group may be one that took no part in the match, which is NULL.
        is_odd = pc.equal(found, "") if may_be_left_out else None
        return Partial(null_where(texts.is_null(), found.fill_null("")), is_odd)

    return _on_one_line(extract, pattern)


@kernel("regexp_replace", is_costly=True)
def regexp_replace(call: Call) -> Kernel | None:
    if not plain_tokens(pattern := _pattern_of(call), for_ascii=True) or _may_match_nothing(pattern):
        return None
    replacement, groups = constant_at(call, 2), min(re.compile(pattern).groups, 9)
    if (literal := literal_text(pattern)) and not re.search(r"[\\$]", replacement):
        return lambda texts, *_: pc.replace_substring(texts, literal, replacement)
    if not re.fullmatch(rf"(?:[^\\$]|\$[0-{groups}](?![0-9]))*", replacement):
        return None
    rewrite = replacement.replace("$", "\\")
    return _on_one_line(lambda texts: pc.replace_substring_regex(texts, pattern, rewrite), pattern)


def _may_match_nothing(pattern: str) -> bool:
    return bool(re.search(re.sub(r"\\b|(\\.)", r"\1", pattern), ""))


@kernel("split")
def split(call: Call) -> Kernel | None:
    if separator := literal_text(pattern := _pattern_of(call)):
        return lambda texts, _: pc.split_pattern(texts, separator)
    tokens = plain_tokens(pattern, for_ascii=True)
    if not tokens or any(token["anchor"] for token in tokens) or _may_match_nothing(pattern):
        return None
    return _on_one_line(lambda texts: pc.split_pattern_regex(texts, _capturing(tokens, None)), pattern)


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
        owned = pc.list_parent_indices(pairs) * len(keys) + keys.dictionary_encode().indices
        # Hive drops empty pairs at the end, and merges pairs with one key.
        if pc.ends_with(texts, between).true_count or len(owned.unique()) < len(owned):
            return None
        values = halves.values.take(pc.add(null_where(pc.equal(halves.value_lengths(), 1), starts), 1))
        entries = pa.StructArray.from_arrays([keys, values], names=["key", "value"])
        return pa.ListArray.from_arrays(list_offsets(pairs), entries)

    return run
