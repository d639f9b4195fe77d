"""The words in which the pages print a condition, which people type back."""

import re
from collections.abc import Iterable

from casewise.notices import Front, Notice

SIGNS = {
    "is at least": ">=",
    "is at most": "<=",
    "is under": "<",
    "is over": ">",
    "is from": "between",
    "is neither": "not in",
    "is not": "!=",
    "is": "=",
    "does not include": "lacks",
    "includes": "has",
}
PHRASE = re.compile(rf"(?<=\s)(?:{'|'.join(SIGNS)})(?=\s|$)", re.IGNORECASE)
_LISTS = {"and": Notice("{words:and}"), "nor": Notice("{words:nor}"), "or": Notice("{words:or}")}
_GAP = "\0"
# Some languages change a word before these letters, as Spanish does "y" and "o", and Catalan "de".
_BEGINNINGS = ("", *"aeiou1")


def in_english(typed: str, front: Front, findings: Iterable[str], values: Iterable[str]) -> str:
    """Conditions as `front` prints them, with the English words between their findings and values.

    The words are taken from its own templates, so a new language needs no code.
    """
    simple = ((words, sign) for words, sign in SIGNS.items() if sign != "between")
    tests = {own: f" {words} " for words, sign in simple for own in _test_words(front, sign)}
    if all(own == english for own, english in tests.items()):
        return typed
    joins = {
        _words_between(front, listing.with_parts(words=[_GAP, letter + _GAP]), letter)[0]: f" {word} "
        for word, listing in _LISTS.items()
        for letter in _BEGINNINGS
    }
    finding, value = _any_of(findings), rf"(?:{_any_of(values)})(?!\w)"
    equals = _any_of(_test_words(front, "="))
    start, end = (_any_of(_test_words(front, "between", gap)) for gap in (0, 1))
    a_range = rf"(?i)({finding})(?:{start})([-+\d][^:;]{{0,40}}?)(?:{end})"
    # A value may begin as a test does, or hold an "or": "not parallel", "head or neck".
    pieces = (
        rf"(?P<finding>{finding})(?:(?:{equals})(?P<value>{value}(?! \d))|(?P<test>{_any_of(tests)}))"
        rf'|"[^"]*"|“[^”]*”|{finding}|{value}|(?P<join>{_any_of(joins)})'
    )

    def reworded(found: re.Match[str]) -> str:
        if found["finding"]:
            rest = (
                f" is {found['value']}" if found["value"] else tests.get(found["test"].lower(), found["test"])
            )
            return found["finding"] + rest
        return joins.get(found[0].lower(), found[0])

    return re.sub(pieces, reworded, re.sub(a_range, r"\1 is from \2 to under ", typed), flags=re.IGNORECASE)


def _test_words(front: Front, sign: str, gap: int = 0) -> set[str]:
    """Each spelling of the words that stand in one gap between a condition's parts."""
    code, spellings = f"condition {sign}", set()
    for letter in _BEGINNINGS:
        parts = dict.fromkeys(("values", "low", "high"), letter + _GAP)
        words = _words_between(front, Notice(code).with_parts(finding=_GAP, **parts), letter)[gap]
        spellings |= {words, words.replace("’", "'")}  # keyboards differ in their apostrophe
    return spellings


def _words_between(front: Front, notice: Notice, letter: str) -> list[str]:
    return [words.removesuffix(letter).lower() for words in front.word(notice).split(_GAP)[1:-1]]


def _any_of(texts: Iterable[str]) -> str:
    """The longest first. With no texts it matches nothing."""
    return "|".join(map(re.escape, sorted(filter(None, texts), key=len, reverse=True))) or "(?!)"
