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
    constant_at,
    either,
    kernel,
    known_constants,
)
from hiveplay.java.plain_regexes import may_match_nothing, needs_ascii, plain_tokens, with_plain_codes
from hiveplay.java.regexes import literal_text
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, list_offsets, null_where
from hiveplay.vectors.slices import keep_bytes

_BREAKS = [character.encode() for character in "\n\r\v\x85\u2028\u2029"]
_SIMPLE_LIKE = re.compile(r"%?[^%_]*%?")


def _on_one_line(compute: Kernel, pattern: str = ".") -> Kernel:
    """Leave over the rows on which the engines may differ: with a line break, or beyond ASCII."""
    keeps_to_ascii = needs_ascii(pattern)
    minds_breaks = re.search(r"[.$]|\\[sS]", re.sub(r"(\\[sS])|\\.", r"\1", pattern))

    def run(texts: pa.Array, *_: Datum) -> Answer:
        data, is_odd = content(texts), None
        if minds_breaks and any(character[-1] in data and character in data for character in _BREAKS):
            is_odd = pc.match_substring_regex(texts, r"[\n\r\v\x85\x{2028}\x{2029}]")
        if keeps_to_ascii and not data.isascii():
            is_odd = either(is_odd, pc.invert(pc.string_is_ascii(texts)))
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
    return with_plain_codes(given[0]) if given else ""


@kernel("regexp", is_costly=True)
def regexp(call: Call) -> Kernel | None:
    if not plain_tokens(pattern := _pattern_of(call), is_extended=True):
        return None
    return _on_one_line(lambda texts: pc.match_substring_regex(texts, pattern), pattern)


@kernel("regexp_extract", is_costly=True)
def regexp_extract(call: Call) -> Kernel | None:
    if not (tokens := plain_tokens(pattern := _pattern_of(call), is_extended=True)):
        return None
    group = constant_at(call, 2) if call.operands[2:] else 1
    if not 0 <= group <= re.compile(pattern).groups:
        return None
    capturing = _capturing(tokens, group)
    may_be_left_out = group and re.search(r"\||\)[?*{]", pattern)

    def extract(texts: pa.Array) -> Answer:
        (found,) = pc.extract_regex(texts, capturing).flatten()
        # An empty group may be one that took no part in the match, which is NULL.
        is_odd = pc.equal(found, "") if may_be_left_out else None
        return Partial(null_where(texts.is_null(), found.fill_null("")), is_odd)

    return _on_one_line(extract, pattern)


def _is_one_character(tokens: list[re.Match[str]]) -> bool:
    """Tell whether a pattern matches runs of characters from a set, which has all or none beyond ASCII."""
    atoms, bars = [token[0] for token in tokens[::2]], [token[0] for token in tokens[1::2]]
    shape = r"(?:\[.*\]|\\[^xb]|[^\\.$^|()])" + ("[+*]?" if len(atoms) == 1 else r"\+?")
    is_ascii = all(atom.isascii() and not re.search(r"\\x[89a-fA-F]", atom) for atom in atoms)
    is_alternation = set(bars) <= {"|"} and len(bars) < len(atoms)
    return is_ascii and is_alternation and all(re.fullmatch(shape, atom, re.DOTALL) for atom in atoms)


def _dropper(is_dropped: Callable[[str], bool]) -> Kernel:
    """Dropping bytes takes a tenth of the time that RE2 takes where it finds many matches."""
    kept = [not is_dropped(chr(byte)) for byte in range(129)]
    return lambda texts, *_: keep_bytes(texts, kept + kept[-1:] * 127)


@kernel("regexp_replace", is_costly=True)
def regexp_replace(call: Call) -> Kernel | None:
    if not (tokens := plain_tokens(pattern := _pattern_of(call), is_extended=True)):
        return None
    replacement, groups = constant_at(call, 2), min(re.compile(pattern).groups, 9)
    # Java also finds an empty match right after another match, and RE2 does not.
    matches_once = pattern.startswith("^") and all(token[0] != "|" for token in tokens)
    if replacement and may_match_nothing(pattern) and not matches_once:
        return None
    if not replacement and _is_one_character(tokens):
        return _dropper(lambda character: not call.bound.evaluate(character, constant_at(call, 1), ""))
    if (literal := literal_text(pattern)) and not re.search(r"[\\$]", replacement):
        return lambda texts, *_: pc.replace_substring(texts, literal, replacement)
    if not re.fullmatch(rf"(?:[^\\$]|\$[0-{groups}](?![0-9]))*", replacement):
        return None
    rewrite = replacement.replace("$", "\\")
    return _on_one_line(lambda texts: pc.replace_substring_regex(texts, pattern, rewrite), pattern)


@kernel("split")
def split(call: Call) -> Kernel | None:
    if separator := literal_text(pattern := _pattern_of(call)):
        return lambda texts, _: pc.split_pattern(texts, separator)
    tokens = plain_tokens(pattern, is_extended=True)
    if not tokens or any(token["anchor"] for token in tokens) or may_match_nothing(pattern):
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

    def run(texts: pa.Array, *_: Datum) -> Answer:
        pairs = pc.split_pattern(texts, between)
        halves = pc.split_pattern(pairs.flatten(), within, max_splits=1)
        starts, parents = halves.offsets[:-1], parents_of(pairs)
        keys = halves.values.take(starts)
        # Hive drops empty pairs at the end, and merges pairs with one key.
        is_odd, owned = pc.ends_with(texts, between), parents * len(keys) + keys.dictionary_encode().indices
        if len(owned.unique()) < len(owned):
            repeated = parents.filter(pc.not_equal(pc.index_in(owned, owned), pa.arange(0, len(owned))))
            is_odd = pc.or_(is_odd, pc.is_in(pa.arange(0, len(texts)), repeated))
        values = halves.values.take(pc.add(null_where(pc.equal(halves.value_lengths(), 1), starts), 1))
        entries = pa.StructArray.from_arrays([keys, values], names=["key", "value"])
        return Partial(pa.ListArray.from_arrays(list_offsets(pairs), entries), is_odd)

    return run
