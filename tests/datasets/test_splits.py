import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from petid.datasets.layouts import read_noses
from petid.datasets.splits import split_by_dog, split_by_group, survey
from petid.errors import InputError

seeded = settings(max_examples=50, derandomize=True, database=None, deadline=None)
shares, seeds = st.floats(0.01, 0.99), st.integers(0, 1000)


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("noses")
    rng = np.random.default_rng(0)
    unrelated = ["a_1", "a_1-0", "a_other", "b_1", "c_1", "d_1", "d_2", "e_1"]
    frames = {name: rng.normal(128, 30, (32, 32)) for name in unrelated}
    frames["a_burst"] = frames["a_1"] + rng.normal(0, 12, (32, 32))
    frames["e_lookalike"] = frames["a_1"] + rng.normal(0, 12, (32, 32))
    frames["f_brighter"] = frames["d_2"] + 10
    frames["g_blank"] = np.zeros((32, 32))
    for name, frame in frames.items():
        Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(folder / f"{name}.png")
    shutil.copy(folder / "b_1.png", folder / "b_copy.png")
    shutil.copy(folder / "b_1.png", folder / "c_copy.png")
    (folder / "a_0.png").touch()
    return survey(read_noses(folder))


def test_copies_twins_and_bursts_share_a_sitting(surveyed):
    names = [photo.path.stem for photo in surveyed.photos]
    copies = {names[i]: names[j] for i, j in enumerate(surveyed.copy_of) if i != j}
    assert copies == {"a_1-0": "a_1", "b_copy": "b_1", "c_copy": "b_1"}
    sittings = [np.array(names)[surveyed.sitting == s].tolist() for s in set(surveyed.sitting)]
    assert [s for s in sittings if len(s) > 1] == [["a_1", "a_1-0", "a_burst"], ["b_1", "b_copy"]]
    lengths = np.linalg.norm(surveyed.thumbnails, axis=1)
    assert lengths == pytest.approx([float(name != "g_blank") for name in names], abs=1e-5)


def test_findings(surveyed):
    assert [(path.name, why) for path, why in surveyed.unreadable] == [
        ("a_0.png", "the file is empty")
    ]
    assert surveyed.single_photo_dogs == ("b", "f", "g")
    assert surveyed.two_ids == (("b", "c"), ("d", "f"))
    assert surveyed.findings()[-1] == "Likely one dog under two IDs: 2 (b and c; d and f)"


@seeded
@given(shares, seeds)
def test_no_dog_crosses_a_split_under_any_of_its_ids(surveyed, share, seed):
    sides = split_by_dog(surveyed, share, seed)
    assert sorted(sides[0] + sides[1]) == list(range(len(surveyed.photos)))
    train, held_out = ({surveyed.photos[i].dog for i in side} for side in sides)
    assert not train & held_out
    assert min(len(train), len(held_out)) >= 2
    assert all((a in train) == (b in train) for a, b in surveyed.two_ids)


def test_too_few_dogs_cannot_be_split(surveyed):
    for few in (replace(surveyed, two_ids=(*surveyed.two_ids, ("a", "b"), ("c", "d"))), survey([])):
        with pytest.raises(InputError, match="at least 4 different dogs"):
            split_by_dog(few, 0.2, 0)


@seeded
@given(st.lists(st.integers(0, 9) | st.text("ab", max_size=2)), shares, seeds, st.randoms())
def test_groups_stay_whole_in_any_order(groups, share, seed, random):
    groups = [*groups, "two", "at least"]
    train, held_out = ({groups[i] for i in side} for side in split_by_group(groups, share, seed))
    assert train and held_out and not train & held_out
    assert abs(len(held_out) - share * len(set(groups))) <= 1
    random.shuffle(groups)
    assert {groups[i] for i in split_by_group(groups, share, seed)[1]} == held_out


def test_the_seed_changes_the_split():
    assert split_by_group(range(50), 0.2, 0) != split_by_group(range(50), 0.2, 1)
