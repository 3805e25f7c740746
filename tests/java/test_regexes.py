"""The expected values are those of Java 8's `String.replaceAll`."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hiveplay.errors import UnsupportedError
from hiveplay.java import regexes
from hiveplay.java.exceptions import JavaError
from hiveplay.java.regexes import compile_regex


@pytest.mark.parametrize(
    ("pattern", "text", "marked"),
    [
        ("$", "a\r\n", "a<>\r\n<>"),
        ("(?m)^", "a\r\nb\n", "<>a\r\n<>b\n"),
        ("(?m)$", "a\r\nb", "a<>\r\nb<>"),
        ("(?d).+", "a\rb\nc", "<a\rb>\n<c>"),
        ("a\\Z|b\\z", "a\n", "<a>\n"),
        ("(?s).+", "a\nb", "<a\nb>"),
        ("(a(?i)b|c)d", "aBd Cd CD", "<aBd> <Cd> CD"),
        ("(?i)[a-c&&[^b]]", "aBC", "<a>B<C>"),
        ("[^a[b]]", "abc", "a<b><c>"),
        ("[]a-]", "a]-b", "<a><]><->b"),
        ("[\\d-x]", "1-x", "<1><-><x>"),
        ("(?x) a  b # note", "ab a b", "<ab> a b"),
        ("a{2}{3}", "aaaaaa", "<aa><aa><aa>"),
        ("a++a|b", "aab", "aa<b>"),
        ("(a)\\11", "aa1", "<aa1>"),
        ("\\2(a)", "a", "a"),
        ("(?i)(?<n>a)\\k<n>", "aA", "<aA>"),
        ("\\0101\\x42\\u0043\\cI", "ABC\t", "<ABC\t>"),
        ("\\Q1.\\E+", "1..", "<1..>"),
        ("\\R", "a\r\nb", "a<\r\n>b"),
        ("\\h", "a\u3000b", "a<\u3000>b"),
        ("\\b", "a中 b", "<>a中<> <>b<>"),
        ("(?U)\\w+", "a中", "<a中>"),
        ("\\p{Alpha}+", "aé", "<a>é"),
        ("\\p{IsAlphabetic}+", "aé", "<aé>"),
        ("\\p{InCJKUnifiedIdeographs}", "a中", "a<中>"),
        ("\\p{javaWhitespace}", "\xa0\u3000", "\xa0<\u3000>"),
        ("|a", "a", "<>a<>"),
    ],
)
def test_matches(pattern, text, marked):
    assert compile_regex(pattern).replace_all(text, "<$0>") == marked


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("a)", "Unmatched closing ')' near index 0"),
        ("a**", "Dangling meta character '*' near index 2"),
        ("a{,2}", "Illegal repetition near index 0"),
        ("a{2", "Unclosed counted closure near index 3"),
        ("a{3,2}", "Illegal repetition range near index 5"),
        ("[b-a]", "Illegal character range near index 3"),
        ("a\\", "Unexpected internal error near index 2"),
        ("\\x4", "Illegal hexadecimal escape sequence near index 3"),
        ("\\u12", "Illegal Unicode escape sequence near index 4"),
        ("\\08", "Illegal octal escape sequence near index 2"),
        ("(?z)", "Unknown inline modifier near index 2"),
        ("(?<n>a)(?<n>b)", "Named capturing group <n> is already defined near index 11"),
        ("[\\b]", "Illegal/unsupported escape sequence near index 2"),
    ],
)
def test_refusals(pattern, problem):
    with pytest.raises(JavaError) as refusal:
        compile_regex(pattern)
    assert refusal.value.message == f"PatternSyntaxException {problem}"


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_a_runaway_pattern_can_be_interrupted():
    regex = compile_regex(r"(a|aa)+\1(?:b|c)")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            regex.search("a" * 200)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_a_runaway_pattern_ends_on_a_thread_that_no_signal_reaches(monkeypatch):
    monkeypatch.setattr(regexes, "MATCH_TIME", regexes.MATCH_TIME._replace(maximum=0.05))
    with ThreadPoolExecutor() as pool, pytest.raises(UnsupportedError, match="one regular expression"):
        pool.submit(compile_regex(r"(a|aa)+\1(?:b|c)").replace_all, "a" * 200, "").result()
