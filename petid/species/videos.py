"""Cat or dog, for a video."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, shrink
from petid.media.video import is_video, sharpest_frames

if TYPE_CHECKING:
    from petid.species.cascade import Score

type Named = Sequence[tuple[str, PhotoSource]]
type Scorer = Callable[[Named], list[Score]]

_SIDE = 640  # px of a frame, which is more than any stage takes


def with_videos(score: Scorer, files: Named) -> list[Score]:
    """Only what fails as a photo is asked whether it is a video, so photos lose no time."""
    return [
        _of_video(score, result, source)
        if result.verdict == "error" and is_video(source)
        else result
        for result, (_, source) in zip(score(files), files, strict=True)
    ]


def _of_video(score: Scorer, failed: Score, video: PhotoSource) -> Score:
    """That of the median frame among those that show a pet, if a quarter or more do."""
    try:
        frames = [(failed.photo, shrink(each.pixels, _SIDE)) for each in sharpest_frames(video)]
    except PhotoError as error:
        return replace(failed, reason=str(error))
    scores = sorted(score(frames), key=lambda each: each.dog_probability or 0)
    pets = [each for each in scores if each.verdict != "neither"]
    voters = pets if 4 * len(pets) >= len(scores) else [s for s in scores if s not in pets]
    return voters[len(voters) // 2]
