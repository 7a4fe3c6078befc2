"""A video is searched as several photos of one pet, and comes and goes as one file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from petid.matching.index import EmbeddingSpace
from petid.matching.pooling import odd_ones
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.results import Match

_SUREST_FIRST = ("match", "review", "unknown", "retake", "error")
_DISAGREE = "photos_disagree"
_SEVERAL_PETS = Reason(
    _DISAGREE, "the video seems to show different pets: film one at a time", photos=(), names=""
)


def joined(frames: Sequence[Capture]) -> Capture:
    """One file's frames, the best first, as one capture."""
    if len(frames) == 1:
        return frames[0]
    best = next((each for each in frames if each.usable or each.in_view.subjects), frames[0])
    others = tuple(each for each in frames if each is not best and _go_together(best, each))
    return replace(best, sha256=frames[0].sha256, other_frames=others)


def _go_together(best: Capture, other: Capture) -> bool:
    """Among several pets, the largest or the second from the left changes from frame to frame."""
    if max(len(best.in_view.sightings), len(other.in_view.sightings)) < 2:
        return other.usable
    return best.nose_usable and other.nose_usable and not best.hint.which


def discord(space: EmbeddingSpace, capture: Capture) -> tuple[Reason, ...]:
    """For a video whose best frame answers for it: whether the others show another nose."""
    prints = [each.print for each in capture.frames if each.nose_usable and each.print]
    return (_SEVERAL_PETS,) if len(prints) > 1 and odd_ones(space, prints) else ()


def as_photos(captures: Iterable[Capture]) -> list[Capture]:
    """With each video giving way to its frames, named by their time."""
    return [
        frame
        if frame.seconds is None
        else replace(
            frame,
            photo=f"{capture.photo} at {frame.seconds:.2f} s",
            seconds=None,
            video=capture.sha256,
        )
        for capture in captures
        for frame in capture.frames
    ]


def by_file(
    captures: Sequence[Capture], search: Callable[[Sequence[Capture]], list[Match]]
) -> list[Match]:
    """Search all the photos and frames together; gives one result a file."""
    if all(capture.seconds is None for capture in captures):
        return search(captures)
    results = iter(search(as_photos(captures)))
    grouped = [list(islice(results, len(capture.frames))) for capture in captures]
    files = {
        row.photo: capture.photo
        for capture, rows in zip(captures, grouped, strict=True)
        for row in rows
    }
    matches = [
        rows[0] if capture.seconds is None else _one_row(capture, rows)
        for capture, rows in zip(captures, grouped, strict=True)
    ]
    return [
        replace(match, reasons=tuple(_of_files(reason, files) for reason in match.reasons))
        for match in matches
    ]


def _one_row(video: Capture, rows: Sequence[Match]) -> Match:
    lead, *rest = ranked = sorted(rows, key=_weakness)
    named = {row.dog.id: row.candidates[0] for row in reversed(ranked) if row.dog}
    apart = {name for r in lead.reasons if r.code == _DISAGREE for name in r.fields["photos"]}
    if not lead.copy_of and (copy := next((row for row in rest if row.copy_of), None)):
        reuse = tuple(each for each in copy.reasons if each.code == "reused_photo")
        lead = replace(lead, copy_of=copy.copy_of, reasons=(*reuse, *lead.reasons))
    if len(named) > 1 or len({row.photo in apart for row in rows}) > 1:
        unnamed = [each for each in lead.candidates if each.pet.id not in named]
        candidates = [*sorted(named.values(), key=lambda each: -each.score), *unnamed]
        reasons = (_SEVERAL_PETS, *(each for each in lead.reasons if each.code != _DISAGREE))
        shown = tuple(candidates[: max(len(lead.candidates), len(named))])
        lead, rest = replace(lead, verdict="review", candidates=shown, reasons=reasons), []
    times = {row.photo: frame.seconds for row, frame in zip(rows, video.frames, strict=True)}
    # Confirming a name adds these frames to the record, and none rides on another's name.
    first, *others = [
        replace(row.capture, photo=video.photo, seconds=times[row.photo])
        for row in (lead, *(row for row in rest if row.dog == lead.dog))
    ]
    return replace(lead, capture=replace(first, other_frames=tuple(others)))


def _weakness(row: Match) -> tuple[int, float, bool]:
    is_borrowed = bool(row.candidates) and row.candidates[0].query.photo != row.photo
    return _SUREST_FIRST.index(row.verdict), -(row.score or 0), is_borrowed


def _of_files(reason: Reason, files: dict[str, str]) -> Reason:
    """A disagreement lists the rows that stand apart, and a frame is no row."""
    if reason.code != _DISAGREE:
        return reason
    photos = tuple(dict.fromkeys(files.get(name, name) for name in reason.fields["photos"]))
    return Reason(_DISAGREE, "{said}", **reason.fields | {"photos": photos, "said": str(reason)})
