"""Kernels that look for plain text in strings."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import equals_natively
from hiveplay.datatypes.types import STRING
from hiveplay.executor.kernels.containers import first_matches
from hiveplay.executor.kernels.fallback import within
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
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import highest_byte, list_offsets, null_where
from hiveplay.vectors.searching import find_bytes
from hiveplay.vectors.slices import byte_slices, character_slices, lengths_of

_ZERO, _ONE = pa.scalar(0, pa.int32()), pa.scalar(1, pa.int32())


@kernel("replace")
def replace(call: Call) -> Kernel | None:
    given = known_constants(call)

    def replace_each(*arguments: Datum) -> Answer:
        """Leaves the rows in which there is something to replace."""
        texts, olds, news = as_arrays(*arguments)
        places = null_where(news.is_null(), find_bytes(texts, olds))
        return Partial(null_where(places.is_null(), texts), pc.greater_equal(places, _ZERO))

    if given and given[0]:
        return lambda texts, *_: pc.replace_substring(texts, *given)
    return replace_each


@kernel("instr", "locate")
def position(call: Call) -> Kernel:
    place = int(call.name == "locate")
    part = constant_at(call, 1 - place)

    def run(*arguments: Datum) -> Answer:
        texts = as_arrays(*arguments)[place]
        parts = part or as_arrays(*arguments)[1 - place]
        rests, skipped, is_odd = texts, _ZERO, None
        if arguments[2:]:
            starts, sizes = as_arrays(*arguments)[2], lengths_of(texts)
            is_unusual = pc.or_(pc.less(starts, _ONE), pc.greater(starts, sizes)).fill_null(True)
            is_unusual = is_unusual if part else pc.or_kleene(is_unusual, pc.equal(parts, ""))
            skipped = pc.subtract(null_where(is_unusual, starts), _ONE)
            rests = character_slices(texts, skipped, sizes)
            is_odd = either(pc.and_(is_unusual, texts.is_valid()), with_long_characters(texts))
        before = find_bytes(rests, parts)
        is_absent = pc.less(before, _ZERO)
        if highest_byte(rests) >= 0x80:
            before = pc.utf8_length(byte_slices(rests, 0, pc.max_element_wise(before, _ZERO)))
        places = pc.add(pc.add(before, skipped), _ONE)
        return Partial(pc.multiply(places, pc.invert(is_absent).cast(pa.int32())), is_odd)

    return run


@kernel("substring_index")
def substring_index(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not all(given) or given[0][0] > "\uffff":
        return None
    delimiter, count = given
    # Hive counts occurrences that overlap, and before the tail drops only the delimiter's first character.
    if any(delimiter.startswith(delimiter[at:]) for at in range(1, len(delimiter))):
        return None
    cut = len((delimiter if count > 0 else delimiter[0]).encode())

    def run(texts: pa.Array, *_: Datum) -> pa.Array:
        pieces = pc.split_pattern(texts, delimiter, max_splits=abs(count), reverse=count < 0)
        rests = pc.if_else(
            texts.is_valid(), pieces.offsets[1:] - 1 if count > 0 else pieces.offsets[:-1], None
        )
        dropped = pc.binary_length(pieces.values).take(rests) + cut
        dropped, sizes = (
            pc.if_else(pc.greater(pieces.value_lengths(), abs(count)), dropped, 0),
            pc.binary_length(texts),
        )
        return byte_slices(texts, 0, sizes - dropped) if count > 0 else byte_slices(texts, dropped, sizes)

    return run


@kernel("find_in_set")
def find_in_set(call: Call) -> Kernel:
    def run(sought: Datum, texts: Datum) -> pa.Array:
        is_null = pc.or_(*[each.is_null() for each in as_arrays(sought, texts)])
        lists = pc.split_pattern(as_arrays(sought, texts)[1], ",")
        places = first_matches(lists, lists.flatten(), sought).cast(pa.int32())
        return pc.if_else(
            is_null, None, pc.add(pc.subtract(places, list_offsets(lists)[:-1]), _ONE).fill_null(0)
        )

    return run


@kernel("field")
def field(call: Call) -> Kernel | None:
    def run(*arguments: Datum) -> pa.Array:
        sought, *listed = as_arrays(*arguments)
        places = pa.repeat(_ZERO, len(sought))
        for place, values in reversed(list(enumerate(listed, 1))):
            places = pc.if_else(
                pc.equal(sought, values).fill_null(False), pa.scalar(place, pa.int32()), places
            )
        return places

    return run if len(set(call.bound.takes)) == 1 and equals_natively(call.bound.takes[0]) else None


@kernel("elt")
def elt(call: Call) -> Kernel | None:
    def run(*arguments: Datum) -> pa.Array:
        places, _ = within(as_arrays(*arguments)[0], 1, len(arguments) - 1)
        return pc.choose(pc.subtract(places, _ONE), *arguments[1:])

    return run if call.type == STRING else None


@kernel("levenshtein")
def levenshtein(call: Call) -> Kernel:
    def run(*arguments: Datum) -> Answer:
        from rapidfuzz.distance.Levenshtein import distance

        a, b = as_arrays(*arguments)
        distances = pa.array(
            list(map(distance, a.fill_null("").to_pylist(), b.fill_null("").to_pylist())), pa.int32()
        )
        known = pc.if_else(pc.and_(a.is_valid(), b.is_valid()), distances, None)
        return Partial(known, either(with_long_characters(a), with_long_characters(b)))

    return run
