"""When two spellings are the same word, and how to point at a misspelt one."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Not three decimals, which may be thousands.
_DECIMAL_NUMBER = re.compile(r"(-?\d+)[.,](\d\d?|\d{4,})")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN_CHARACTERS = _INVISIBLE | _FULL_WIDTH
_AUTOCORRECTED = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
_NEGATION = re.compile(r"(?:a|ab|an|dis|im|in|ir|no|non|not|un)[ _-]?")


def tidy(text: str) -> str:
    """The text as it is shown: accents composed, spaces single, none at the ends."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN_CHARACTERS))
    return " ".join(text.split())


@lru_cache(maxsize=1 << 14)
def spelling_key(text: str) -> str:
    """Equal for spellings of one name or value, such as `Present ` and `present`, or `2` and `2.0`."""
    key = tidy(text).casefold().translate(_AUTOCORRECTED)
    number = _DECIMAL_NUMBER.fullmatch(key)
    return f"{number[1]}.{number[2]}".rstrip("0").rstrip(".") if number else key


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def find(word: str, options: Iterable[str]) -> str | None:
    """The option that `word` is a spelling of."""
    key = spelling_key(word)
    return next((option for option in options if spelling_key(option) == key), None)


def is_slip_for(word: str, other: str) -> bool:
    """Whether two different values look like one, mistyped. `typical` and `atypical` do not."""
    short, long = sorted((spelling_key(word), spelling_key(other)), key=len)
    if (
        short == long
        or len(long) > 80
        or re.findall(r"[\d<>=+≤≥]+", short) != re.findall(r"[\d<>=+≤≥]+", long)
    ):
        return False
    if any(map(str.isalpha, short)) and _letters(short) == _letters(long):
        return True
    # A short word that differs tells values apart, as in `type a` and `type b`.
    words, others = re.split(r"[ _-]", short), re.split(r"[ _-]", long)
    differing = [pair for pair in zip(words, others, strict=False) if pair[0] != pair[1]]
    return len(words) == len(others) and len(differing) == 1 and _is_one_keystroke(*differing[0])


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", key)))


def _is_one_keystroke(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    if len(long) < 5 or (long.endswith(short) and _NEGATION.fullmatch(long.removesuffix(short))):
        return False
    at = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    swapped = long[:at] + long[at : at + 2][::-1] + long[at + 2 :]
    return short == swapped or long[at + 1 :] in (short[at:], short[at + 1 :])


def quoted(word: object) -> str:
    """A user's text for a message, cut short if it is long."""
    text = str(word)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listing(words: Iterable[object], most: int = 12) -> str:
    """Quoted words for a message, cut short if there are many."""
    words = list(words)
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(map(quoted, words[:most])) + rest


def suggestion(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest option, or all of them if none is near."""
    by_key = {spelling_key(option): option for option in options}
    near = difflib.get_close_matches(spelling_key(word), by_key, n=1)
    if near:
        return f"Did you mean {by_key[near[0]]!r}?"
    return f"Known: {listing(by_key.values())}." if by_key else "None is known."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
