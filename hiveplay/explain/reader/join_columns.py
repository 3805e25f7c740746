"""Works out which input's column each of a join's columns is.

Hive numbers the columns of all inputs in a row, and prunes them afterwards. The text shows only the numbers
that are left, so every way to share them out among the inputs is tried, and counts where all ways agree.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hiveplay.explain.reader.expressions import column_number

#: For each of the join's columns, its input and its name there. The name is None if the order is unknown.
_Reading: TypeAlias = list[tuple[int, str | None]]
#: A scan has three virtual columns after those of its table.
_VIRTUAL = 3
_MOST_TRIES = 2000


@dataclass
class Offer:
    """The columns of one input that the join may pass on."""

    #: Those that reach it for no other reason than to be passed on.
    carried: list[str]
    #: Those and the keys.
    possible: list[str]
    #: Whether `possible` is in the input's own order.
    is_ordered: bool
    #: The lowest number that comes after its columns.
    width: int = 0


def sources_of(outputs: Sequence[str], offers: Sequence[Offer]) -> dict[str, tuple[int, str]] | None:
    """Return None if the columns cannot be those of these inputs."""
    numbers = [number for name in outputs if (number := column_number(name)) is not None]
    if len(numbers) < len(outputs):
        return None
    tries = iter(range(_MOST_TRIES))
    readings = list(_readings(numbers, offers, 0, 0, tries))
    if not readings or next(tries, None) is None:
        return None
    agreed = zip(outputs, *readings, strict=True)
    return {
        name: (first[0], first[1]) for name, first, *others in agreed if first[1] and {*others} <= {first}
    }


def _readings(
    numbers: list[int], offers: Sequence[Offer], tag: int, floor: int, tries: Iterator[int]
) -> Iterator[_Reading]:
    if tag == len(offers):
        yield from [] if numbers else [[]]
        return
    offer = offers[tag]
    fewest = len(offer.carried) if tag < len(offers) - 1 else max(len(offer.carried), len(numbers))
    for count in range(fewest, min(len(offer.possible), len(numbers)) + 1):
        for names, end in _own_names(numbers[:count], offer, floor, is_first=not tag):
            if next(tries, None) is None:
                return
            for rest in _readings(numbers[count:], offers, tag + 1, end, tries):
                yield [(tag, name) for name in names] + rest


def _own_names(
    numbers: list[int], offer: Offer, floor: int, *, is_first: bool
) -> Iterator[tuple[Sequence[str | None], int]]:
    """Yield the names that these numbers can have in one input, each with the next input's lowest number."""
    own = {number: name for name in offer.possible if (number := column_number(name)) is not None}
    width = max(offer.width, max(own, default=-1) + 1)
    if not numbers:
        yield [], floor + width
    elif numbers[0] < floor:
        return
    elif len(own) < len(offer.possible):
        unknown = [None] * len(numbers)
        whole = offer.possible if offer.is_ordered or len(numbers) == 1 else unknown
        choices = {len(offer.possible): whole, len(offer.carried): offer.carried}
        yield choices.get(len(numbers), unknown), numbers[-1] + 1 + _VIRTUAL
    else:
        for offset in [0] if is_first else [numbers[0] - number for number in own]:
            names = [own.get(number - offset) for number in numbers]
            if offset >= floor and all(names) and {*offer.carried} <= {*names}:
                yield names, offset + width
