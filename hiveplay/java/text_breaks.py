"""Where Java's `BreakIterator` ends sentences and words. Only Thai has rules of its own."""

import regex

_SPACE = r"[\t\r\f\n\u2028\p{Zs}]"
_OPENING = r"""\p{Ps}\p{Pi}"'"""
_CLOSING = r"""\p{Pe}\p{Pf}"'"""
_PERIOD = r".\uff0e"
_TERMINATOR = r"!?\u3002\uff01\uff1f"
_SYMBOL = rf"[^\p{{L}}\p{{N}}\s{_CLOSING}{_TERMINATOR}{_PERIOD}\p{{Mn}}\p{{Me}}\p{{Cf}}]"
_SENTENCE = regex.compile(
    rf"(?s)(?=.).*?(?:\u2029|[\u0964\u0965]{_SPACE}*"
    rf"|[{_TERMINATOR}][{_TERMINATOR}{_PERIOD}{_CLOSING}]*{_SPACE}*\u2029?"
    rf"|(?<![{_PERIOD}])[{_PERIOD}][{_PERIOD}{_CLOSING}]*(?:{_SPACE}+(?=[^\P{{L}}\p{{Ll}}])|{_SPACE}{{2,}}(?=\p{{L}})"
    rf"|{_SPACE}*(?=(?:[{_OPENING}]|{_SYMBOL})+\p{{L}}))|\Z)"
)

_KANJI = r"\u3005\u4e00-\u9fa5\uf900-\ufa2d"
_KATAKANA = r"\u30a1-\u30fa\u30fd\u30fe"
_HIRAGANA = r"\u3041-\u3094\u309d\u309e"
_KANA_MARK = r"\u3099-\u309c\u30fb\u30fc"
_LETTERS = rf"(?:(?![{_KANJI}{_KATAKANA}{_HIRAGANA}{_KANA_MARK}])[\p{{L}}\p{{Mc}}][\p{{Mn}}\p{{Me}}]*)+"
_DIGITS = r"(?:\p{N}[\p{Mn}\p{Me}]*)+"
_WORD = rf"""{_LETTERS}(?:[\p{{Pd}}\p{{Pc}}\xad\u2027"'.]{_LETTERS})*[\u0964\u0965]?"""
_NUMBER = rf"""{_DIGITS}(?:["',\u066b.]{_DIGITS})*"""
_MIXED = rf"(?:(?>{_NUMBER}){_WORD})*(?:{_NUMBER}[%&\xa2\u066a\u2030\u2031]?)?"
_TOKEN = regex.compile(
    rf"(?s)(?:{_WORD}|(?=\p{{N}})|(?!\xa2)[\p{{Sc}}#.]){_MIXED}"
    rf"|[{_KANJI}]+|[{_KATAKANA}{_KANA_MARK}]+|[{_HIRAGANA}{_KANA_MARK}]+|."
)


def words_by_sentence(text: str) -> list[list[str]]:
    """Return each sentence's tokens that start with a letter or a digit."""
    return [
        [token for token in _TOKEN.findall(sentence) if token[0].isalpha() or token[0].isdecimal()]
        for sentence in _SENTENCE.findall(text)
    ]
