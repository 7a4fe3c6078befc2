"""The options that set a record's fields, in `enroll` and `gallery edit` alike."""

from typing import Annotated, Literal

from typer import Option

from petid.errors import InputError

Species = Annotated[Literal["dog", "cat"] | None, Option(help="The species.")]
SeenAs = Annotated[
    Literal["dog", "cat"] | None, Option(help="The species, in place of the one recognised.")
]
Which = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Where several pets are in view: which, from 1 on the left."),
]
Status = Annotated[
    Literal["registered", "lost", "found", "reunited"] | None, Option(help="The pet's status.")
]
StatusDate = Annotated[str | None, Option(metavar="YYYY-MM-DD", help="The day of that status.")]
Details = Annotated[
    list[str] | None,
    Option("--detail", metavar="HEADING=TEXT", help="Any further field; give as many as you like."),
]


def read_details(given: list[str] | None) -> dict[str, str]:
    parts = [text.partition("=") for text in given or ()]
    for heading, equals, _ in parts:
        if not equals:
            raise InputError(f"--detail {heading} has no '='; write it as in Breed=Beagle")
    return {heading: text for heading, _, text in parts}
