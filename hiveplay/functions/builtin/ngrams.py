"""The most frequent runs of words."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial

from hiveplay.datatypes.types import DOUBLE, INT, STRING, ArrayType, Field, StructType, Value
from hiveplay.errors import ArgumentTypeError, DataError
from hiveplay.functions.aggregate_checks import check_count, evaluator
from hiveplay.functions.definitions import Argument, BoundAggregate
from hiveplay.functions.registry import aggregate
from hiveplay.java.hashes import combine, hash_map_order, string_hash

_WORDS = ArrayType(STRING)
_RESULT = ArrayType(StructType((Field("ngram", _WORDS), Field("estfrequency", DOUBLE))))


class _Grams:
    """Counts what fills the NULLs of a pattern. Unlike Hive it forgets nothing, so counts are exact."""

    def __init__(self, has_sentences: bool) -> None:
        self.has_sentences = has_sentences
        self.counts: Counter[tuple[str, ...]] = Counter()
        self.wanted = 0

    def add(self, *values: Value) -> None:
        text, pattern, wanted = values[:3]
        if text is None or pattern is None or wanted is None:
            return
        pattern = pattern if isinstance(pattern, list) else [None] * pattern
        if None not in pattern or wanted < 1:
            raise DataError("n-grams need at least one word to look for, and a count of at least 1")
        self.wanted = wanted
        for words in text if self.has_sentences else [text]:
            for start in range(len(words or ()) - len(pattern), -1, -1):
                pairs = list(zip(pattern, words[start : start + len(pattern)], strict=True))
                if all(fixed in (None, word) for fixed, word in pairs):
                    self.counts[tuple([word or "" for fixed, word in pairs if fixed is None])] += 1

    def merge(self, partial: Value) -> None:
        if partial:
            self.wanted = self.wanted or int(partial[0])
            for count, *gram in map(json.loads, partial[1:]):
                self.counts[tuple(gram)] += count

    def partial(self) -> Value:
        return [str(self.wanted), *[json.dumps([count, *gram]) for gram, count in self.counts.items()]]

    def result(self) -> Value:
        # Of grams that tie for the last place, Hive keeps those that come last in a HashMap.
        grams = hash_map_order(self.counts, lambda gram: combine(map(string_hash, gram), 1))
        best = sorted(grams, key=self.counts.__getitem__)[-self.wanted :]
        best.sort(key=lambda gram: (-self.counts[gram], gram))
        return [(list(gram), float(self.counts[gram])) for gram in best] or None


def _refusal(arguments: Sequence[Argument], index: int, rule: str) -> ArgumentTypeError:
    return ArgumentTypeError(
        index, f"Only {rule} but {arguments[index].type} was passed as parameter {index + 1}."
    )


def _bind(arguments: Sequence[Argument], *, has_context: bool) -> BoundAggregate:
    check_count(arguments, 3, 4, message="Please specify either three or four arguments.")
    text = arguments[0].type
    if not isinstance(text, ArrayType):
        raise _refusal(arguments, 0, "list type arguments are accepted")
    if text.element.name in ("map", "struct"):
        raise _refusal(arguments, 0, "arrays of strings or arrays of arrays of strings are accepted")
    if text.element not in (STRING, _WORDS):
        raise _refusal(arguments, 0, "array<string> or array<array<string>> is allowed,")
    if has_context and arguments[1].type != _WORDS:
        raise _refusal(arguments, 1, "arrays of strings are accepted")
    for index in range(2 if has_context else 1, len(arguments)):
        if not arguments[index].type.is_integral:
            raise _refusal(arguments, index, "integers are accepted")
    takes = (text, _WORDS if has_context else INT, INT, INT)[: len(arguments)]
    return BoundAggregate(takes, _WORDS, _RESULT, partial(_Grams, text.element == _WORDS))


@aggregate("ngrams", evaluator=evaluator("GenericUDAFnGramEvaluator"))
def ngrams(arguments: Sequence[Argument]) -> BoundAggregate:
    """`ngrams(words, n, k)` finds the `k` most frequent runs of `n` words, in arrays or in `sentences`.

    A fourth argument, with which Hive trades memory for precision, changes nothing: the counts are exact.

    > SELECT ngrams(split('to be or not to be', ' '), 2, 1);
    [{"ngram":["to","be"],"estfrequency":2.0}]
    """
    return _bind(arguments, has_context=False)


@aggregate("context_ngrams", evaluator=evaluator("GenericUDAFContextNGramEvaluator"))
def context_ngrams(arguments: Sequence[Argument]) -> BoundAggregate:
    """`context_ngrams(words, context, k)` finds the `k` most frequent ways to fill the NULLs of `context`.

    > SELECT context_ngrams(split('to be or not to be', ' '), array('to', NULL), 1);
    [{"ngram":["be"],"estfrequency":2.0}]
    """
    return _bind(arguments, has_context=True)
