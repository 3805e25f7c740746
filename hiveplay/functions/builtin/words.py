"""Functions on natural language: likeness in spelling or sound, and cutting into words."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.coercion import Group
from hiveplay.datatypes.types import INT, STRING, VOID, ArrayType
from hiveplay.errors import ArgumentCountError
from hiveplay.functions.checks import check_count, check_groups, check_primitive
from hiveplay.functions.definitions import Argument
from hiveplay.functions.signatures import scalar
from hiveplay.java.utf16 import to_units

_SOUNDS = {
    letter: str(digit)
    for digit, letters in enumerate(("AEIOUYHW", "BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"))
    for letter in letters
}


def _check_levenshtein(arguments: Sequence[Argument]) -> None:
    check_count("levenshtein", arguments, 2)
    for index in (0, 1):
        check_groups("levenshtein", arguments, index, Group.STRING, Group.VOID)


@scalar("levenshtein", takes=(STRING, STRING), returns=INT, check=_check_levenshtein)
def levenshtein(a: str, b: str) -> int:
    """Return how many characters must be added, removed or changed to turn `a` into `b`.

    > SELECT levenshtein('flaw', 'lawn');
    2
    """
    from rapidfuzz.distance.Levenshtein import distance

    return distance(to_units(a), to_units(b))


def _check_soundex(arguments: Sequence[Argument]) -> None:
    if len(arguments) != 1:
        raise ArgumentCountError(f"soundex requires 1 argument, got {len(arguments)}")
    if arguments[0].type != VOID:
        check_groups("soundex", arguments, 0, Group.STRING)


@scalar("soundex", takes=(STRING,), returns=STRING, check=_check_soundex)
def soundex(name: str) -> str | None:
    """Return the Soundex code of an English name, which names that sound alike share.

    > SELECT soundex('Robert'), soundex('Rupert');
    R163	R163
    """
    code, previous = "", ""
    for letter in "".join(filter(str.isalpha, name)).upper():
        if len(code) == 4:
            break
        if letter not in _SOUNDS:
            return None
        if not code:
            code = letter
        elif letter in "HW":
            continue
        elif _SOUNDS[letter] not in ("0", previous):
            code += _SOUNDS[letter]
        previous = _SOUNDS[letter]
    return code and code.ljust(4, "0")


def _check_sentences(arguments: Sequence[Argument]) -> None:
    if not 1 <= len(arguments) <= 3:
        raise ArgumentCountError("The function sentences takes between 1 and 3 arguments.")
    for index in range(len(arguments)):
        check_primitive("sentences", arguments, index)


@scalar(
    "sentences",
    takes=(STRING, STRING, STRING),
    returns=ArrayType(ArrayType(STRING)),
    check=_check_sentences,
    accepts_nulls=True,
)
def sentences(
    text: str | None, language: str | None = None, country: str | None = None
) -> list[list[str]] | None:
    """Return the words of each sentence in `text`. A `language` and a `country` may follow.

    > SELECT sentences('It ran. Did it finish?');
    [["It","ran"],["Did","it","finish"]]
    """
    from hiveplay.java.text_breaks import words_by_sentence

    return None if text is None else words_by_sentence(text)
