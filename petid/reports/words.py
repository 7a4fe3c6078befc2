"""Phrases that the commands and the app share. It imports nothing, so that --help stays quick."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sought(status: str) -> str:
    """Whom a pet of this status is paired with, or "" if nobody."""
    return {"lost": "found pet", "found": "lost pet"}.get(status, "")
