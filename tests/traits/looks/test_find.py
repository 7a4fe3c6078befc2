import numpy as np
import pytest

import petid
from petid.matching.looks import looks_similarity
from petid.media.decode import read_photo, resize
from petid.traits.boxes import overlap
from petid.traits.looks.describe import LooksDescriber, cutouts, on_blank
from petid.traits.looks.find import PetFinder


@pytest.fixture(scope="module")
def finder(quick_looks_model):
    return PetFinder(quick_looks_model)


@pytest.fixture(scope="module")
def cat(real_photos):
    return read_photo(real_photos / "chelsea.png")


def placed(pet, room, left=420, top=260, side=300):
    scene = resize(room, 900, 600)
    height = side * pet.shape[0] // pet.shape[1]
    scene[top : top + height, left : left + side] = resize(pet, side, height)
    return scene


def test_a_distant_cat_is_boxed_and_recognised(finder, cat, real_photos):
    [found] = finder.find(placed(cat, read_photo(real_photos / "brick.png")))
    assert found.species == "cat"
    assert overlap(found.head, (420, 260, 720, 459)) > 0.5


def test_a_muzzle_alone_has_no_looks(finder, cat):
    muzzle = resize(cat[195:295, 215:315], 224, 224)
    assert finder.outlines(muzzle)[0].confidence > 0.8
    assert finder.find(muzzle) == []


def test_things_are_no_pets(finder, things):
    assert [finder.find(read_photo(thing)) for thing in things] == [[]] * len(things)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3)])
def test_a_sliver_of_a_photo_shows_no_pet(finder, shape):
    assert finder.find(np.zeros((*shape, 3), np.uint8)) == []


def test_a_box_with_no_pet_in_it_is_taken_whole(finder, quick_looks_model, real_photos):
    wall = read_photo(real_photos / "brick.png")
    found = finder.find_at(wall, (10, 20, 110, 9000))
    assert found.box == (10, 20, 110, len(wall))
    assert np.isfinite(LooksDescriber(quick_looks_model).describe(wall, found)).all()


def test_a_cat_beside_a_dog_gives_one_of_each(finder, cat, samples):
    dog = read_photo(samples / "formats/pug.heic")
    both = np.hstack([resize(cat, 450, 300), resize(dog, 300 * dog.shape[1] // len(dog), 300)])
    found = sorted(finder.find(both), key=lambda each: each.box[0])
    assert [each.species for each in found] == ["cat", "dog"]


def test_the_background_reaches_no_network(finder, cat, real_photos):
    scene = placed(cat, read_photo(real_photos / "brick.png"))
    [found] = finder.find(scene)
    views = cutouts(scene, found, 84)
    assert 0.2 < (views[..., 3] == 0).mean() < 0.8
    assert len(np.unique(on_blank(views)[views[..., 3] == 0], axis=0)) == 1


def test_the_bundled_model_follows_the_pet_and_not_the_room(samples, real_photos):
    model = petid.open_model("looks", "bundled")
    finder, describer = PetFinder(model), LooksDescriber(model)

    def looks(pet, room):
        photos = read_photo(samples / "catdog/train" / pet), read_photo(real_photos / room)
        scene = placed(*photos, top=100)
        return describer.describe(scene, finder.find(scene)[0])

    first = looks("cat.1.jpg", "brick.png")
    elsewhere, another = looks("cat.1.jpg", "grass.png"), looks("cat.10.jpg", "brick.png")
    alike = model.card.thresholds["alike"]
    assert looks_similarity(first, elsewhere) > alike > looks_similarity(first, another)
