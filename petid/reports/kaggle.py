"""A Dogs vs. Cats submission: valid, or not written at all."""

from collections.abc import Iterable, Iterator

from petid.errors import InputError
from petid.reports.rows import SCORE_COLUMNS, Row, score_row
from petid.species.cascade import Score

KAGGLE_COLUMNS = SCORE_COLUMNS[:2]
_MOST_LISTED = 3


def kaggle_rows(scores: Iterable[Score]) -> Iterator[Row]:
    """Gives no row until all are known to be valid. A `neither` photo keeps its label."""
    rows, faults = [], []
    photo_by_id: dict[object, str] = {}
    for score in scores:
        photo_id, label, *_ = score_row(score)
        if score.verdict == "error":
            faults.append(f"{score.photo} has no label ({score.reason})")
        elif photo_id in photo_by_id:
            faults.append(f"{photo_by_id[photo_id]} and {score.photo} share the id {photo_id}")
        photo_by_id.setdefault(photo_id, score.photo)
        rows.append((photo_id, label))
    if faults:
        more = f", and {len(faults) - _MOST_LISTED} more" if faults[_MOST_LISTED:] else ""
        raise InputError(
            f"no submission was written: {', '.join(faults[:_MOST_LISTED])}{more}; "
            "replace or rename those files, or leave out --kaggle"
        )
    yield from rows
