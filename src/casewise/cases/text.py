"""When two spellings are the same word, and how to point at a misspelt one."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_WHOLE_NUMBER_WITH_DECIMALS = re.compile(r"(-?\d+)[.,]00?")


def tidy(text: str) -> str:
    """The text as it is shown: accents composed, spaces single, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=1 << 14)
def spelling_key(text: str) -> str:
    """Equal for spellings of one name or value, such as `Present ` and `present`, or `2` and `2.0`."""
    key = tidy(text).casefold()
    whole = _WHOLE_NUMBER_WITH_DECIMALS.fullmatch(key)
    return whole[1] if whole else key


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def find(word: str, options: Iterable[str]) -> str | None:
    """The option that `word` is a spelling of."""
    key = spelling_key(word)
    return next((option for option in options if spelling_key(option) == key), None)


def listing(words: Iterable[object], most: int = 12) -> str:
    """Quoted words for a message, cut short if there are many."""
    quoted = [repr(str(word)) for word in words]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest option, or all of them if none is near."""
    by_key = {spelling_key(option): option for option in options}
    near = difflib.get_close_matches(spelling_key(word), by_key, n=1)
    if near:
        return f"Did you mean {by_key[near[0]]!r}?"
    return f"Known: {listing(by_key.values())}." if by_key else "None is known."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
