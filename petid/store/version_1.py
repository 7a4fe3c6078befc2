"""Read the records, merges and history of a gallery or an archive of version 1."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from petid.store.history import Entry
from petid.store.records import DEFAULTS, Values

_FIELDS = ("name", "microchip", "owner", "notes")
_FILLED_BY_A_MERGE = _FIELDS[1:]


def values(row: Mapping[Any, str]) -> Values:
    return DEFAULTS | {field: row[field] for field in _FIELDS}


def gave(row: Mapping[Any, str]) -> Values:
    return {field: text for field in _FILLED_BY_A_MERGE if (text := row[f"gave_{field}"])}


def entries(events: Iterable[Sequence[str]]) -> list[Entry]:
    """From rows of origin, time, action and detail. An event gets the same UID in either form."""
    seen: Counter[str] = Counter()
    found = []
    for origin, time, action, detail in events:
        seen[moment := f"{origin} {time} {action}"] += 1
        uid = hashlib.sha256(f"{moment} {seen[moment]}".encode()).hexdigest()[:16]
        fields: tuple[str, ...] = ()
        subject = ""
        if action == "edited":
            fields = tuple(re.findall(rf"(?:^|; )({'|'.join(_FIELDS)})\b", detail))
        elif action in ("merged", "unmerged"):
            subject = detail.rpartition(" ")[2]
            fields = () if detail.startswith(origin) else _FILLED_BY_A_MERGE
        found.append(Entry(uid, origin, time, action, detail, fields=fields, subject=subject))
    return found
