"""Kernels that build and cut strings. Rows with a character that Java counts as two are left over."""

from __future__ import annotations

from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BINARY, STRING, ArrayType
from hiveplay.executor.kernels.fallback import within
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    as_arrays,
    kernel,
    known_constants,
)
from hiveplay.functions.builtin import masks
from hiveplay.functions.definitions import Argument
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import highest_byte, null_where, put, rebuild_lists
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.narrowing import fit_text
from hiveplay.vectors.slices import byte_slices, character_slices, cut, lengths_of, translate_bytes

#: More padding or repeats are left to the definition, which limits them.
_LONGEST_PADDING = 1000
_TO_THE_END = 2**31 - 1
#: Chinese and Japanese characters, and their punctuation, have no case and are not digits.
_CASELESS = r"\x00-\x7f\x{3000}-\x{9fff}\x{ff01}-\x{ff0f}\x{ff1a}-\x{ff20}"
#: Nor have punctuation, Korean and emoji.
_SYMBOLS = r"\xa1-\xa9\xb0\xb7\x{2010}-\x{20bf}\x{2600}-\x{27bf}\x{ac00}-\x{d7a3}\x{fe0f}\x{1f300}-\x{1faff}"
#: Letters whose case Arrow changes as Java does: most of Latin-1, and Cyrillic.
_SIMPLY_CASED = r"\xc0-\xde\xe0-\xfe\x{400}-\x{45f}"


def with_others_than(texts: pa.Array, characters: str) -> pa.Array | None:
    """Flag the strings that have a character outside a class, which must hold all of ASCII."""
    return None if highest_byte(texts) < 0x80 else pc.match_substring_regex(texts, f"[^{characters}]")


def with_long_characters(texts: pa.Array) -> pa.Array | None:
    """Flag the strings with a character that Java counts as two. Only those have a byte so high."""
    return None if highest_byte(texts) < 0xF0 else with_others_than(texts, r"\x00-\x{ffff}")


@kernel("concat")
def concat(call: Call) -> Kernel:
    glue = b"" if call.type == BINARY else ""
    return lambda *parts: fit_text(pc.binary_join_element_wise(*parts, glue), call.type)


@kernel("concat_ws")
def concat_ws(call: Call) -> Kernel | None:
    def run(separator: Datum, *parts: Datum) -> pa.Array:
        separators, *columns = as_arrays(separator, *parts)
        texts = [each if each.type == pa.string() else _joined_items(each, separator) for each in columns]
        if not any(text.null_count for text in texts):
            return pc.binary_join_element_wise(*texts, separator)
        # Each part brings its own separator, and the first of those is cut off.
        led = [pc.binary_join_element_wise("", text, separator).fill_null("") for text in texts]
        joined = pc.binary_join_element_wise(*led, "")
        sizes = pc.binary_length(joined)
        return byte_slices(
            joined, pc.min_element_wise(pc.binary_length(separators), sizes, skip_nulls=False), sizes
        )

    return run if set(call.bound.takes) <= {STRING, ArrayType(STRING)} else None


def _joined_items(lists: pa.Array, separator: Datum) -> pa.Array:
    if lists.values.null_count:
        lists = rebuild_lists(lists, lambda items: items.fill_null("null"))
    return pc.binary_join(lists, separator)


@kernel("substr", "substring")
def substr(call: Call) -> Kernel | None:
    given = known_constants(call)

    def cut_alike(texts: pa.Array, *_: Datum) -> Answer:
        assert given
        start, length = given[0], given[1] if given[1:] else _TO_THE_END
        if start >= 0:
            first = max(start - 1, 0)
            return Partial(cut(texts, first, first + length), with_long_characters(texts))
        tails = cut(texts, start, _TO_THE_END)
        tails = pc.if_else(pc.less(lengths_of(tails), -start), "", tails)
        return Partial(cut(tails, 0, length) if length < -start else tails, with_long_characters(texts))

    def cut_each(*arguments: Datum) -> Answer:
        texts, *numbers = as_arrays(*arguments)
        sizes, starts, *lengths = [each.cast(pa.int64()) for each in (lengths_of(texts), *numbers)]
        firsts = pc.if_else(
            pc.less(starts, 0), sizes + starts, pc.max_element_wise(starts - 1, 0, skip_nulls=False)
        )
        firsts = pc.if_else(pc.greater(pc.abs(starts), sizes), sizes, firsts)
        ends = sizes
        if lengths:
            wanted = pc.max_element_wise(lengths[0], 0, skip_nulls=False)
            ends = pc.min_element_wise(firsts + wanted, sizes, skip_nulls=False)
        return Partial(character_slices(texts, firsts, ends), with_long_characters(texts))

    if call.type != STRING:
        return None
    return cut_alike if given and not (given[1:] and given[1] <= 0) else cut_each


@kernel("upper", "lower")
def change_case(call: Call) -> Kernel:
    in_ascii, in_unicode = (getattr(pc, f"{kind}_{call.name}") for kind in ("ascii", "utf8"))

    def run(texts: pa.Array) -> Answer:
        changed, is_odd = in_ascii(texts), with_others_than(texts, _CASELESS + _SYMBOLS)
        if is_odd is not None and is_odd.true_count:
            others = texts.filter(is_odd)
            changed = put(changed, is_odd, in_unicode(others))
            is_odd = put(is_odd, is_odd, with_others_than(others, _CASELESS + _SYMBOLS + _SIMPLY_CASED))
        return Partial(fit_text(changed, call.type), is_odd)

    return run


@kernel("initcap", is_costly=True)
def initcap(call: Call) -> Kernel:
    def run(texts: pa.Array) -> Answer:
        words = rebuild_lists(pc.split_pattern(texts, " "), pc.ascii_capitalize)
        return Partial(pc.binary_join(words, " "), pc.invert(pc.ascii_is_printable(texts)))

    return run


@kernel("trim", "ltrim", "rtrim")
def trim(call: Call) -> Kernel:
    return partial(getattr(pc, f"ascii_{call.name}"), characters=" ")


@kernel("length", "character_length", "octet_length")
def length(call: Call) -> Kernel | None:
    if call.name == "octet_length" or (call.name, call.bound.takes) == ("length", (BINARY,)):
        return lambda texts: pc.binary_length(texts)
    return lengths_of if call.bound.takes == (STRING,) else None


@kernel("reverse")
def reverse(call: Call) -> Kernel:
    return lambda texts: (pc.ascii_reverse if highest_byte(texts) < 0x80 else pc.utf8_reverse)(texts)


@kernel("lpad", "rpad")
def pad(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not 0 <= given[0] <= _LONGEST_PADDING or not given[1] or max(given[1]) > "\uffff":
        return None
    width, filler = given
    paddings = pa.array([(filler * width)[: width - size] for size in range(width + 1)], pa.string())

    def run(texts: pa.Array, *_: Datum) -> Answer:
        kept = cut(texts, 0, width)
        parts = [gather(paddings, lengths_of(kept)), kept][:: 1 if call.name == "lpad" else -1]
        return Partial(pc.binary_join_element_wise(*parts, ""), with_long_characters(texts))

    return run


@kernel("repeat", "space")
def repeat(call: Call) -> Kernel:
    def run(*arguments: Datum) -> Answer:
        texts, counts = as_arrays(*[pa.scalar(" "), *arguments][-2:])
        counts, is_odd = within(counts, 0, _LONGEST_PADDING)
        longest = pc.max(pc.binary_length(texts)).as_py() or 0
        repeated = pc.binary_repeat(texts, counts.fill_null(0)) if longest <= _LONGEST_PADDING else None
        return None if repeated is None else Partial(null_where(counts.is_null(), repeated), is_odd)

    return run


def _replacing(changes: dict[str, str]) -> Kernel | None:
    def run(texts: pa.Array, *_: Datum) -> pa.Array:
        return reduce(lambda so_far, change: pc.replace_substring(so_far, *change), changes.items(), texts)

    return run if len(changes) <= 16 and not changes.keys() & changes.values() else None


@kernel("translate")
def translate(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or "\0" in "".join(given):
        return None
    if not "".join(given).isascii():
        return _replacing({old: call.bound.evaluate(old, *given) for old in given[0]})
    # What is to be dropped first becomes one character, which no kept one becomes.
    changes = [call.bound.evaluate(chr(byte), *given) for byte in range(128)]
    spare = next((chr(byte) for byte in range(128) if chr(byte) not in changes), "")

    def run(texts: pa.Array, *_: Datum) -> pa.Array:
        changed = translate_bytes(texts, lambda byte: ord(changes[byte] or spare))
        return pc.replace_substring(changed, spare, "") if "" in changes else changed

    return run


@kernel("mask", "mask_first_n", "mask_last_n", "mask_show_first_n", "mask_show_last_n")
def mask(call: Call) -> Kernel | None:
    given = known_constants(call)
    has_count = call.name != "mask"
    if call.type != STRING or given is None:
        return None
    if not isinstance(count := given[0] if given and has_count else 4, int) or not 0 < count < _TO_THE_END:
        return None
    options = [Argument(type, True, value) for type, value in zip(call.bound.takes[1:], given, strict=True)]
    hide_one = masks.mask([Argument(STRING), *options[has_count:]]).evaluate
    if (
        any(not isinstance(each, str) for each in given[has_count:])
        or not "".join(given[has_count:]).isascii()
    ):
        return None
    kept = _CASELESS if hide_one("中") == "中" else r"\x00-\x7f"
    border = count if "first" in call.name else -count

    def hide(texts: pa.Array) -> pa.Array:
        return translate_bytes(texts, lambda byte: ord(hide_one(chr(byte))))

    def run(texts: pa.Array, *_: Datum) -> Answer:
        is_odd = with_others_than(texts, kept)
        if call.name == "mask":
            return Partial(hide(texts), is_odd)
        head, tail = cut(texts, 0, border), cut(texts, border, _TO_THE_END)
        hides_head = ("first" in call.name) != ("show" in call.name)
        parts = (hide(head), tail) if hides_head else (head, hide(tail))
        return Partial(pc.binary_join_element_wise(*parts, ""), is_odd)

    return run
