import shutil
import sys
from dataclasses import replace

import pytest

from benchmarks.postgres import PASSWORD, free_port
from petid import Record, Registry, draw_nose
from petid.errors import GalleryError
from petid.store.archive_import import import_archive
from petid.store.archive_writer import export_archive
from tests.store.samples import Gallery, contents, derive, photo


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:hunter2@127.0.0.1:{port}/pets",
        "postgres://ana@127.0.0.1:{port}/pets?password=hunter2",
        "postgresql://ana:x@hunter2@127.0.0.1:{port}/pets",
        "postgresql://ana:x/hunter2%@127.0.0.1:{port}/pets",
        "postgresql://ana:hunter2@127.0.0.1:port/pets",
        "postgresql:/ana:hunter2@127.0.0.1:{port}/pets",
        "mysql://ana:hunter2@127.0.0.1:{port}/pets",
    ],
)
def test_no_error_holds_the_password(url, tmp_path):
    with pytest.raises(GalleryError) as raised:
        Gallery(url.format(port=free_port()), create=True)
    assert "hunter2" not in f"{raised.value} {raised.value.__cause__}"
    assert not list(tmp_path.iterdir())


def test_a_missing_driver_or_gallery_is_named(postgres, monkeypatch):
    with pytest.raises(GalleryError, match=r"no gallery at postgresql://petid@127\.0\.0\.1"):
        Gallery(postgres.blank_url())
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(GalleryError, match="`postgres` extra"):
        Gallery(postgres.url)


def test_a_gallery_moves_to_a_server_and_back(postgres, gallery_file, tmp_path):
    gallery_file.add_dog(Record("Zoë", "0123", "Ana", details={"Breed": "Pug"}), [photo("a")])
    with Gallery(postgres.blank_url(), create=True) as there, Gallery("b.db", create=True) as back:
        for source, target in ((gallery_file, there), (there, back)):
            export_archive(source, tmp_path / "all.zip")
            import_archive(target, tmp_path / "all.zip", derive)
        assert contents(gallery_file) == contents(there) == contents(back)
        assert PASSWORD not in there.name


def test_an_open_gallery_outlives_a_restart_of_the_server(postgres):
    with Gallery(postgres.blank_url(), create=True) as gallery:
        gallery.add_dog(Record("Bella"))
        postgres.crash()
        postgres.start()
        assert [dog.name for dog in gallery.dogs()] == ["Bella"]


def test_another_machine_gets_the_model_from_the_database(postgres, quick_nose_model, tmp_path):
    url, card = postgres.blank_url(), quick_nose_model.card
    with Registry(url, model=quick_nose_model) as first:
        first.enroll("Bella", draw_nose(1), cropped=True)
    shutil.rmtree(tmp_path / "petid-home")
    with Registry(url) as second:
        assert next(second.match(draw_nose(1, 1), cropped=True)).dog.name == "Bella"
        strict = quick_nose_model.with_card(
            replace(card, thresholds=card.thresholds | {"origin": 99.0})
        )
        with Registry(url, model=strict) as third:
            third.reindex(strict)
        assert next(second.match(draw_nose(1, 1), cropped=True)).verdict == "review"
