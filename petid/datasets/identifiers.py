"""IDs, names, refs, microchips and dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from unicodedata import normalize

ID_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # nothing that reads as 0 or 1
PET_ID = re.compile(f"D-[{ID_ALPHABET}]{{8}}")

_ROUNDED = re.compile(r"\d([.,]\d+[Ee]\+?|[Ee]\+)\d+|\d+[.,]0+|\d{1,3}(,\d{3})+")
_AS_TEXT = re.compile(r"""="(.*)"|'([A-Z]?\d.*)""")  # the two ways to make Excel keep leading zeros
_PLACEHOLDER_NAME = re.compile(
    r"(name ?)?(unknown|unk|unnamed|un named|no ?name|nameless|not (named|known)|stray|found"
    r"|tb[acd]|n a)( (dog|cat|pet|puppy|kitten|name|stray))?|dog|cat|puppy|kitten|"
)
_YEAR_LAST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d{4}")
_NO_REF = {"", "n/a", "none", "unknown", "tbd", "-", "--", "?"}


def is_rounded(text: str) -> bool:
    """Whether a spreadsheet has made a number of an identifier, which can make two of them one."""
    return bool(_ROUNDED.fullmatch(text.strip()))


def unwrapped(identifier: str) -> str:
    """Without what tells a spreadsheet to keep it as text."""
    found = _AS_TEXT.fullmatch(identifier := identifier.strip())
    return (found[1] or found[2] or "").strip() if found else identifier


def microchip_key(number: str) -> str:
    """The code without its spacing. Placeholders such as "none", "n/a" and "0" identify no pet."""
    number = normalize("NFKC", number)
    if is_rounded(number) or not re.search(r"[^\D0]", number):
        return ""
    return "".join(filter(str.isalnum, number.casefold()))


def plain_text(text: str) -> str:
    """The same whatever the letter case, the spacing or the way an accent was typed."""
    return " ".join(normalize("NFC", text).casefold().split())


def ref_key(ref: str) -> str:
    return "" if (key := plain_text(ref)) in _NO_REF else key


def date_order(column: Iterable[str]) -> str:
    """How its dates such as 01/02/2024 are read, if one such as 31/01/2024 shows it; else ""."""
    dates = [found.groups() for text in column if (found := _YEAR_LAST.fullmatch(text))]
    day_first, month_first = (any(int(parts[at]) > 12 for parts in dates) for at in (0, 1))
    return "" if day_first == month_first else "%d %m %Y" if day_first else "%m %d %Y"


def iso_date(text: str, order: str = "") -> str:
    """The day, if the year comes first, the month is named or a `date_order` is known; else ""."""
    if not (text := text.strip()):
        return ""
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace("/", "-")).date().isoformat()
    for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", *filter(None, [order])):
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"\W+", " ", text), form).date().isoformat()
    return ""


def is_placeholder(name: str) -> bool:
    """Whether this stands in for a name. "Stray 17" and "None" are names."""
    words = " ".join(re.findall(r"[^\W_]+", name.casefold()))
    return bool(_PLACEHOLDER_NAME.fullmatch(words)) and (bool(words) or name.isascii())
