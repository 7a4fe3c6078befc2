"""The forms in which text is indexed. SQLite itself folds the case of ASCII letters only."""

import re
from unicodedata import normalize

_SURROGATES = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """File names that are not UTF-8 reach Python as lone surrogates, which SQLite cannot hold."""
    return _SURROGATES.sub("\ufffd", text)


def exact_name(name: str) -> str:
    """The same however an accent was typed; macOS folder names differ from the keyboard's."""
    return normalize("NFC", storable(name).strip())


def name_key(name: str) -> str:
    """Caseless, with accents split off so that É sorts beside E."""
    return normalize("NFD", name.strip().casefold())


def microchip_key(number: str) -> str:
    """Without the spaces, dots and dashes that scanners and people put in."""
    return "".join(filter(str.isalnum, search_key(number)))


def search_key(*texts: str) -> str:
    """Caseless, and the same however an accent was typed."""
    return normalize("NFKC", "\x1f".join(texts).casefold())
