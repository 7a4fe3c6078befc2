"""The core's messages, reworded for people who have no command line."""

import re

_IN_THE_APP = {
    "`petid gallery list`": "the Gallery tab",
    "`petid gallery audit`": "the Audit tab",
    "; use that ID": "; open that record",
}
_UPLOAD_FOLDER = re.compile(r"(?:[A-Z]:)?[/\\]\S*petid-\w+[/\\]files[/\\]\w+[/\\]")


def plain(message: object) -> str:
    text = _UPLOAD_FOLDER.sub("", str(message))
    for command, place in _IN_THE_APP.items():
        text = text.replace(command, place)
    # A leading file name keeps its case.
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+:? ", text) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
