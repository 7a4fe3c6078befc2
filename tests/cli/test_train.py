import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path

import pytest

import petid as api
from petid.media.decode import photo_size
from petid.training.provenance import data_digest
from petid.training.recipes.catdog import download


@pytest.fixture
def trainings(monkeypatch, nose_model):
    """What the trainers were asked for. They answer as on torchrun's other ranks."""
    asked = []

    def trainer(data, options, **more):
        asked.append((data, options, more))
        model = nose_model.with_card(nose_model.card)
        model.folder = None
        return model

    for task in ("catdog", "nose", "locator"):
        monkeypatch.setitem(vars(api), f"train_{task}", trainer)
    return asked


@pytest.fixture
def archive_server(pets, tmp_path, monkeypatch):
    archive = Path(shutil.make_archive("served/pets", "zip", ".", pets))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        url = f"http://127.0.0.1:{server.server_port}/pets.zip"
        monkeypatch.setattr(download, "ARCHIVE_URL", url)
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        monkeypatch.setattr(download, "ARCHIVE_SHA256", digest)
        monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
        yield archive
        server.shutdown()


def test_train_then_evaluate(petid, table, pets):
    pets.rename("train")
    assert "accuracy" in petid("train catdog --recipe tiny-cnn --epochs 1").stdout
    assert photo_size("weights/catdog-tiny-cnn/curves.png")
    line = "evaluate catdog --data train --model weights/catdog-tiny-cnn --csv --report val.html"
    result = petid(line)
    accuracy = table(result)[0]
    assert float(accuracy["low"]) <= float(accuracy["value"]) <= float(accuracy["high"])
    assert accuracy["cases"] == "10" and "Of the cats" in result.stderr
    assert "Augmented samples" in Path("val.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("task", "place"), [("catdog", "PetImages"), ("nose", "data/noses"), ("locator", "data/boxes")]
)
def test_options_reach_the_trainer(petid, refused, trainings, task, place):
    assert "--data" in refused(f"train {task}")
    Path(place).mkdir(parents=True)
    flags = "--out o --backbone b --epochs 2 --seed 3 --device cpu --resume --from-scratch"
    assert not petid(f"train {task} {flags} --terms t").stdout
    ((data, options, _),) = trainings
    wanted = ("best", Path("o"), "b", 2, 3, "cpu", True, True, "t")
    assert data == Path(place)
    assert options == api.TrainOptions(*wanted, options.progress, options.notify)


def test_options_of_one_task(petid, trainings):
    petid("train nose --data . --recipe default")
    petid("train locator --data . --unlabelled a --unlabelled b --no-nose c")
    assert trainings[0][1].recipe == "default"
    assert trainings[1][1].command.endswith("--unlabelled a --unlabelled b --no-nose c")
    assert trainings[1][2] == {"unlabelled": [Path("a"), Path("b")], "no_nose": [Path("c")]}


def test_one_class_only(refused, pets):
    for photo in pets.glob("dog*"):
        photo.unlink()
    assert "dogs" in refused("train catdog --data pets")


def test_download_needs_consent(petid, refused, trainings, archive_server, monkeypatch):
    assert "--download" in refused("train catdog")
    monkeypatch.setattr("petid.cli.train.can_ask", lambda: True)
    petid("train catdog", input="n\n", code=2)
    assert not Path("data").exists()
    petid("train catdog", input="y\n")
    assert len(list(trainings[0][0].rglob("*.jpg"))) == 10


def test_a_bad_download_gets_one_line(refused, archive_server):
    archive_server.write_text("something else")
    assert "SHA-256" in refused("train catdog --download")
    archive_server.unlink()
    assert "check the connection" in refused("train catdog --download")
    assert download.nearby_data() is None


def test_ctrl_c_mentions_resume(petid, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setitem(vars(api), "train_nose", interrupted)
    assert "--resume" in petid("train nose --data .", code=130).stderr


def test_finetune_keeps_its_sense_of_neither_and_records_its_making(petid, table, pets, things):
    Path("val").mkdir()
    for number in range(4):
        shutil.copy(things[number], f"val/{('cat', 'dog')[number % 2]}.{number}.png")
    shutil.copy("val/cat.0.png", pets)
    line = (
        "train catdog --data pets --recipe finetune --val val --size 64 --batch-size 4 --lr 0.01 "
        "--backbone test_resnet --epochs 2 --from-scratch"
    )
    assert "Left out 1 photos that are also in val" in petid(line).stderr
    tuned = api.open_model("catdog", "weights/catdog-finetune")
    card = tuned.card
    assert card.data == "10 photos to train, 4 to validate" and len(card.history) == 2
    assert tuned.weights("tuned") and card.networks["tuned"].size == 64
    assert next(api.score(things[4], tuned)).verdict == "neither"
    assert card.provenance.command == f"petid {line}"
    assert card.provenance.versions["timm"] == version("timm")
    assert len(card.provenance.data_sha256) == 64

    both = f"evaluate catdog --data val --model bundled --model {tuned.folder.as_posix()}"
    assert petid(f"{both} --report both.html").stdout.split()[:2] == ["figure", "bundled"]
    assert "Side by side" in Path("both.html").read_text(encoding="utf-8")
    rows = [row for row in table(petid(f"{both} --csv")) if row["figure"] == "log_loss"]
    assert [row["model"] for row in rows] == ["bundled", "weights/catdog-finetune"]
    assert float(rows[1]["value"]) == card.figures["log_loss"] != float(rows[0]["value"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size 128", "only the recipe finetune"),
        ("--recipe finetune --lr 0", "above 0"),
        ("--recipe finetune --batch-size 1", "at least 2"),
        ("--recipe finetune --backbone nonesuch", "neither a timm model"),
        ("--val gone", "neither a folder nor a share"),
        ("--val 1.5", "between 0 and 1"),
    ],
)
def test_wrong_options_get_one_line(refused, pets, options, cause):
    assert cause in refused(f"train catdog --data pets {options}")


def test_the_datas_hash_follows_bytes_and_labels_alone(pets):
    cat, dog = pets / "cat.0.jpg", pets / "dog.1.jpg"
    digest = data_digest([(cat, 0), (dog, 1)])
    assert digest == data_digest([(dog, 1), (Path(shutil.copy(cat, "copy.jpg")), 0)])
    assert digest != data_digest([(cat, 1), (dog, 0)])
