"""Which model describes a gallery's photos, and what happens when it changes."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import select

from petid import Registry, draw_nose
from petid.models.catalog import BUNDLED
from petid.models.folder import Model, grouped
from petid.registry.extracting import FeatureExtractor
from petid.store import schema
from petid.traits.nose.describe import HELPERS


@pytest.fixture(scope="module")
def other_model(quick_nose_model):
    card, arrays = quick_nose_model.card, {}
    for group in (*HELPERS, "prior"):
        arrays |= grouped(group, quick_nose_model.weights(group))
    networks = card.networks | {"layers": replace(card.networks["layers"], size=64)}
    return Model(replace(card, networks=networks), arrays)


def assert_one_model(registry):
    gallery, ids = registry.gallery, registry.gallery.derived.photo_ids()
    fresh = registry.capture([gallery.crop(i) for i in ids], cropped=True)
    assert gallery.derived.features(ids) == [capture.print.features.tobytes() for capture in fresh]
    made_by = gallery.database.rows(select(schema.features.c.fingerprint).distinct())
    assert made_by == [(gallery.derived.model().fingerprint,)]


@pytest.mark.parametrize("how", ["enroll", "enroll_from", "captured before"])
def test_a_reindex_during_an_enrolment_leaves_one_model(registry, other_model, write_nose, how):
    registry.enroll("first", draw_nose(0), cropped=True)
    photos = [write_nose(Path(f"dogs/Rex/{view}.jpg"), 1, view) for view in range(2)]

    def reindex(*_):
        if registry.gallery.derived.model().model != other_model.feature_fingerprint:
            with Registry() as elsewhere:
                elsewhere.reindex(other_model)

    if how == "enroll":
        registry.enroll("Rex", photos, cropped=True, force=True, progress=reindex)
    elif how == "enroll_from":
        assert registry.enroll_from("dogs", cropped=True, progress=reindex).dogs_added == 1
    else:
        captures = registry.capture(photos, cropped=True, progress=reindex)
        registry.enroll("Rex", captures, force=True)
    assert registry.gallery.photo_count() == 3
    assert registry.model.feature_fingerprint == other_model.feature_fingerprint
    assert_one_model(registry)


def test_new_thresholds_are_noticed_and_cost_no_reindexing(quick_nose_model):
    quick_nose_model.save(Path("own"))
    with Registry(model="own") as registry:
        registry.enroll("Bella", draw_nose(1), cropped=True)
        revision = registry.gallery.derived.revision()
        assert registry.model_in_use().notices == ()
        card = json.loads(Path("own/card.json").read_text())
        card["thresholds"]["unlike"] = 1.25
        Path("own/card.json").write_text(json.dumps(card))
        os.utime("own/card.json", (1, 1))
        in_use = registry.model_in_use()
        assert [notice.code for notice in in_use.notices] == ["thresholds_changed"]
        assert (in_use.model.card.thresholds["unlike"], in_use.outdated) == (1.25, 0)
        registry.prepare()
        assert registry.gallery.derived.revision() == revision
        registry.enroll("Rex", draw_nose(2), cropped=True, force=True)
        assert registry.model_in_use().notices == ()


def test_outdated_features_are_made_anew_on_first_use_all_or_nothing(quick_nose_model, monkeypatch):
    with Registry(model=quick_nose_model) as registry:
        registry.enroll("Bella", [draw_nose(1), draw_nose(1, 1)], cropped=True, force=True)
    monkeypatch.setattr(FeatureExtractor, "fingerprint", "of a later release")

    def interrupt(*_):
        raise KeyboardInterrupt

    with Registry() as registry:
        registry.gallery.edit(registry.gallery.find("Bella").id, owner="Ann")
        registry.export_to("out.zip")
        with pytest.raises(KeyboardInterrupt):
            registry.prepare(interrupt)
        in_use, steps = registry.model_in_use(), []
        assert (in_use.why.code, in_use.outdated) == ("gallery_own", 2)
        [match] = registry.match(draw_nose(1, 2), cropped=True, progress=lambda *s: steps.append(s))
        assert ("Describing the photos anew", 2, 2) in steps and match.candidates
        assert registry.model_in_use().outdated == 0
        assert registry.model.feature_fingerprint == quick_nose_model.feature_fingerprint
        assert_one_model(registry)


def test_a_gallery_follows_the_bundled_model(quick_nose_model, other_model, tmp_path, monkeypatch):
    for task in ("locator", "looks"):
        shutil.copytree(BUNDLED / task, tmp_path / "bundled" / task)
    for module in ("models.catalog", "registry.binding"):
        monkeypatch.setattr(f"petid.{module}.BUNDLED", tmp_path / "bundled")
    for number, model in enumerate((quick_nose_model, other_model)):
        model.save(tmp_path / "bundled/nose")
        with Registry() as registry:
            assert (registry.model_in_use().why.code, registry.model_in_use().outdated) == (
                "bundled",
                number,
            )
            registry.enroll(f"dog{number}", draw_nose(number), cropped=True, force=True)
            assert registry.model.feature_fingerprint == model.feature_fingerprint
            assert_one_model(registry)
