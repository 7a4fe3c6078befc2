"""The forms in which text is indexed, so that no database's own idea of case or order matters."""

import re
from unicodedata import normalize

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters whose accent Unicode does not split off, and the marks that word processors put in.
_PLAIN = str.maketrans("øłđħ\u0131\u2018\u2019\u2010\u2011\u2013", "oldhi''---")


def storable(text: str) -> str:
    """No database holds the lone surrogates of an undecodable file name, nor PostgreSQL a NUL."""
    return _UNSTORABLE.sub("\ufffd", text)


def exact_name(name: str) -> str:
    """The same however an accent was typed; macOS folder names differ from the keyboard's."""
    return normalize("NFC", storable(name).strip())


def name_key(name: str) -> str:
    """Caseless, with accents split off so that É sorts beside E."""
    return normalize("NFD", name.strip().casefold())


def search_key(*texts: str) -> str:
    """Without letter case or accents."""
    bare = _ACCENTS.sub("", normalize("NFKD", "\x1f".join(texts)).casefold())
    return normalize("NFC", bare).translate(_PLAIN)
