"""petid train"""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option, Typer

import petid
from petid import shards
from petid.atomic import replacing
from petid.cli.device import Device
from petid.cli.json_option import Command
from petid.cli.messages import can_ask, confirm, say
from petid.cli.meter import meter
from petid.cli.options import Seed
from petid.cli.outputs import Outputs
from petid.errors import InputError
from petid.reasons import Reason

if TYPE_CHECKING:
    from petid.models.folder import Model

app = Typer(no_args_is_help=True)

_WORDING = dict.fromkeys(("model_outdone", "model_elsewhere"), "{plain} Use --model {folder}.")

Data = Annotated[Path | None, Option(metavar="PATH", help="The labelled photos.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The model's folder. Without it: under weights/.")
]
Backbone = Annotated[
    str | None, Option(metavar="NAME", help="A timm model's name, or a folder that holds one.")
]
Epochs = Annotated[int | None, Option(min=1, metavar="N", help="Without it, the recipe chooses.")]
Resume = Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")]
FromScratch = Annotated[
    bool, Option("--from-scratch", help="Start from random weights, not the backbone's own.")
]
Terms = Annotated[str, Option(metavar="TEXT", help="The data's terms, for the model's card.")]


@app.callback()
def train() -> None:
    """Train a model on your own photos.

    \b
    Example:
      petid train catdog --data train/
    """


def _existing(data: Path) -> Path:
    if not data.exists():
        raise InputError(f"{data} does not exist; name the labelled photos with --data")
    return data


def _tell(finding: str) -> None:
    say(finding.worded(_WORDING) if isinstance(finding, Reason) else finding)


def _command(context: Context, data: Path) -> str:
    """The command line that repeats this run, from the start."""
    words = ["petid", "train", str(context.info_name)]
    given = context.params | {"data": data, "resume": False, "download": False, "json": False}
    for option in context.command.params:
        value = given[str(option.name)]
        if value is True:
            words.append(option.opts[0])
        elif value != option.default:
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [option.opts[0], str(each)]
    return shlex.join(words)


def _share_or_folder(val: str | None) -> Path | float | None:
    if val is None:
        return None
    if val and Path(val).exists():
        return Path(val)
    try:
        return float(val)
    except ValueError:
        raise InputError(f"--val {val} is neither a folder nor a share such as 0.2") from None


def _train(context: Context, trainer: Callable[..., Model], data: Path, **options: Any) -> None:
    from petid.reports.plots import curves_png, training_curves

    options["command"] = _command(context, data)
    with meter() as progress:
        model = trainer(data, petid.TrainOptions(**options, progress=progress, notify=_tell))
    if model.folder is None:  # under torchrun, the first process has published it
        return
    if curves := training_curves(model.card):
        with replacing(model.folder / "curves.png") as draft:
            draft.write_bytes(curves_png(curves))
    Outputs.choose(False).table(("figure", "value"), model.card.figures.items())
    say(f"Saved the {model}.")


def _cats_and_dogs(download: bool) -> Path:
    from petid.training.recipes.catdog.download import PLACES, download_data, nearby_data

    if nearby := nearby_data():
        say(f"Training on {nearby}.")
        return nearby
    missing = f"no photos in {', '.join(f'{place}/' for place in PLACES)}"
    offer = "Microsoft's public Cats and Dogs archive (about 800 MB)"
    if shards.world() > 1:
        raise InputError(f"{missing}; give --data, or use --download once without torchrun")
    if not (download or (can_ask() and confirm(f"There are {missing}. Download {offer}?"))):
        raise InputError(f"{missing}; give --data, or --download to fetch {offer}")
    with meter() as progress:
        return download_data(progress)


@app.command(cls=Command)
def catdog(
    context: Context,
    data: Data = None,
    recipe: Annotated[
        Literal["best", "finetune", "tiny-cnn", "distil"],
        Option(
            help="finetune trains a whole backbone; tiny-cnn is the classic baseline; distil "
            "rebuilds the bundled model's first stage."
        ),
    ] = "best",
    download: Annotated[
        bool, Option("--download", help="If no photos are found, fetch Microsoft's archive.")
    ] = False,
    val: Annotated[
        str | None,
        Option(metavar="DIR|SHARE", help="Labelled photos to validate on, or a share to hold out."),
    ] = None,
    size: Annotated[int | None, Option(metavar="PX", help="finetune: the input's side.")] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="finetune: photos a step.")] = None,
    lr: Annotated[float | None, Option(metavar="RATE", help="finetune: the peak rate.")] = None,
    out: Out = None,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    device: Device = "auto",
    resume: Resume = False,
    from_scratch: FromScratch = False,
    terms: Terms = "",
) -> None:
    """Train a model that tells cats from dogs.

    Photos are named like cat.0.jpg, or lie in a folder for each class. Without --data it looks in
    train/, data/catdog/ and PetImages/.

    \b
    Example:
      petid train catdog --data train/
      petid train catdog --data train/ --val val/ --recipe finetune --size 160 --lr 1e-3
    """
    data = _existing(data) if data else _cats_and_dogs(download)
    _train(
        context, petid.train_catdog, data, recipe=recipe, out=out, backbone=backbone, epochs=epochs,
        val=_share_or_folder(val), size=size, batch_size=batch_size, learning_rate=lr,
        seed=seed, device=device, resume=resume, from_scratch=from_scratch, terms=terms,
    )  # fmt: skip


@app.command(cls=Command)
def nose(
    context: Context,
    data: Data = None,
    recipe: Annotated[
        Literal["best", "softmax", "pairs", "default"],
        Option(
            help="softmax and pairs are published baselines; default rebuilds the bundled "
            "matcher from any photos of dogs."
        ),
    ] = "best",
    out: Out = None,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    device: Device = "auto",
    resume: Resume = False,
    from_scratch: FromScratch = False,
    terms: Terms = "",
) -> None:
    """Train a nose matcher.

    The nose crops lie in a folder for each dog, are named like Bella_1.jpg, or are listed in
    train_data.csv. Without --data it looks in data/noses/.

    \b
    Example:
      petid train nose --data noses/
    """
    data = _existing(data or Path("data/noses"))
    _train(
        context, petid.train_nose, data, recipe=recipe, out=out, backbone=backbone, epochs=epochs,
        seed=seed, device=device, resume=resume, from_scratch=from_scratch, terms=terms,
    )  # fmt: skip


@app.command(cls=Command)
def locator(
    context: Context,
    data: Data = None,
    unlabelled: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="More photos of dogs, for a first model to box; repeatable."),
    ] = None,
    no_nose: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Photos with no dog's nose; repeatable.")
    ] = None,
    out: Out = None,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    device: Device = "auto",
    resume: Resume = False,
    from_scratch: FromScratch = False,
    terms: Terms = "",
) -> None:
    """Train a nose locator.

    The photos have nose boxes in YOLO format. Without --data it looks in data/boxes/.

    \b
    Example:
      petid train locator --data boxes/ --unlabelled dogs/ --no-nose other/
    """
    data = _existing(data or Path("data/boxes"))
    _train(
        context, partial(petid.train_locator, unlabelled=unlabelled or (), no_nose=no_nose or ()),
        data, out=out, backbone=backbone, epochs=epochs,
        seed=seed, device=device, resume=resume, from_scratch=from_scratch, terms=terms,
    )  # fmt: skip


@app.command(cls=Command)
def looks(
    context: Context,
    data: Data = None,
    recipe: Annotated[
        Literal["best", "parts"],
        Option(help="parts trains the finder of pets, on images/ with their maps in parts/."),
    ] = "best",
    unlabelled: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="More photos, each of another pet; repeatable."),
    ] = None,
    out: Out = None,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    device: Device = "auto",
    resume: Resume = False,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Start from the backbone, not the bundled model.")
    ] = False,
    terms: Terms = "",
) -> None:
    """Train a model that finds a pet by its looks.

    Everyday photos lie in a folder for each cat or dog, or are named like Bella_1.jpg. Without
    --data it looks in data/looks/.

    \b
    Example:
      petid train looks --data pets/ --unlabelled more/
    """
    data = _existing(data or Path("data/looks"))
    _train(
        context, partial(petid.train_looks, unlabelled=unlabelled or ()), data,
        recipe=recipe, out=out, backbone=backbone, epochs=epochs,
        seed=seed, device=device, resume=resume, from_scratch=from_scratch, terms=terms,
    )  # fmt: skip
