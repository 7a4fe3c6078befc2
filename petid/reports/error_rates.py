"""A nose card's figures in words, by the kind of answer that they were measured on."""

from collections.abc import Collection, Mapping

_MEANINGS = {
    "search": {
        "named_right": "of enrolled dogs were given their own name",
        "named_wrong": "of enrolled dogs were given a wrong name",
        "known_called_unknown": "of enrolled dogs were missed: no match was found",
        "rank1": "of enrolled dogs came first among the candidates",
        "strangers_named": "of dogs that were not enrolled were given a name",
        "strangers_called_unknown": "of dogs that were not enrolled rightly found no match",
    },
    "pair": {
        "same_called_same": "of pairs of one dog were called the same",
        "same_called_different": "of pairs of one dog were missed: they were called different",
        "different_called_same": "of pairs of different dogs were called the same",
    },
}
# By the kind of an audit's finding; the others do not rest on the nose model.
KIND_OF_ANSWER = {"same dog": "search", "two dogs": "pair"}


def error_rates(figures: Mapping[str, float], kinds: Collection[str]) -> list[tuple[float, str]]:
    """Each share that the card has, with what it is a share of."""
    return [
        (figures[key], meaning)
        for kind, meanings in _MEANINGS.items()
        for key, meaning in meanings.items()
        if kind in kinds and key in figures
    ]
