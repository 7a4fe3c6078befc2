"""Find labelled cats and dogs nearby, or fetch Microsoft's public archive."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from petid.errors import InputError
from petid.progress import Progress, silent

PLACES = (Path("train"), Path("data/catdog"), Path("PetImages"))
ARCHIVE_URL = (
    "https://download.microsoft.com/download/3/E/1/3E1C3F21-ECDB-4869-8368-6DEBA77B919F/"
    "kagglecatsanddogs_5340.zip"
)
ARCHIVE_SHA256 = "b7974bd00a84a99921f36ee4403f089853777b5ae8d151c76a86e64900334af9"


def nearby_data() -> Path | None:
    """The first usual place that exists; its train/ folder, where it is split already."""
    place = next((place for place in PLACES if place.is_dir()), None)
    return place / "train" if place and (place / "train").is_dir() else place


@dataclass
class _Meter:
    """The part of tqdm's interface that pooch calls."""

    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress("Downloading", min(self.done, self.total), self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def download_data(progress: Progress = silent) -> Path:
    """Download and check the archive, and unpack it as data/catdog."""
    import pooch

    target = PLACES[1]
    draft = target.with_name(".catdog-unpacking")
    pooch.get_logger().setLevel("ERROR")
    try:
        archive = pooch.retrieve(
            ARCHIVE_URL,
            f"sha256:{ARCHIVE_SHA256}",
            fname="kagglecatsanddogs.zip",
            path=target.parent,
            downloader=pooch.HTTPDownloader(progressbar=_Meter(progress), chunk_size=1 << 20),
        )
        with zipfile.ZipFile(archive) as photos:
            photos.extractall(draft)
        draft.rename(target)
    except ValueError as error:
        raise InputError("the download is not the published archive (wrong SHA-256)") from error
    except OSError as error:  # the HTTP client's errors are OSErrors too
        raise InputError(
            f"cannot fetch the archive ({error.strerror or type(error).__name__}); "
            "check the connection and the disk, or give photos with --data"
        ) from error
    Path(archive).unlink()
    return target
