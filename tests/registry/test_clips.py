import pytest

from petid import Registry, draw_nose, verify
from petid.errors import DoubtError
from petid.media.decode import read_photo, resize
from petid.media.video import sharpness
from tests.filming import blurred, scene, shaky, write_clip


@pytest.fixture(scope="module")
def models(quick_nose_model, quick_looks_model):
    return {"model": quick_nose_model, "looks": quick_looks_model}


@pytest.fixture
def empty(models):
    with Registry(**models) as registry:
        yield registry


@pytest.fixture(scope="module")
def kennel(tmp_path_factory, models):
    with Registry(tmp_path_factory.mktemp("kennel") / "gallery.db", **models) as registry:
        for name, dog in (("Bella", 1), ("Max", 2)):
            registry.enroll(name, [draw_nose(dog), draw_nose(dog, 1)], force=True)
        yield registry


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """A clip of drawn noses, each given as (dog, view), five frames in six blurred."""
    folder = tmp_path_factory.mktemp("clips")
    return lambda name, *noses: write_clip(folder / name, shaky([draw_nose(*n) for n in noses]))


@pytest.fixture(scope="module")
def bella(kennel, film):
    [capture] = kennel.capture(film("bella.mp4", (1, 2), (1, 3), (1, 4), (1, 5)))
    return capture


def test_a_shaky_clip_is_one_row_that_names_its_dog_by_three_sharp_frames(kennel, bella):
    assert [round(frame.seconds * 30) % 6 for frame in bella.frames] == [3, 3, 3]
    [match], [of_a_photo] = kennel.match(bella), kennel.match(bella.frames[0])
    assert (match.dog.name, match.photo[-9:]) == ("Bella", "bella.mp4")
    assert match.limits.match > of_a_photo.limits.match  # each frame is a chance for a stranger
    assert len(kennel.evidence(match.candidates[0]).first_points)


def test_a_stranger_is_not_named_and_a_repeated_frame_counts_once(kennel, film):
    [match] = kennel.match(film("stranger.mp4", (7, 0), (7, 0)).read_bytes())
    assert match.verdict in ("unknown", "review") and not match.capture.other_frames


def test_a_clip_of_two_dogs_names_neither(kennel, film):
    [match] = kennel.match(film("two.mp4", (1, 2), (2, 2)))
    assert (match.verdict, match.reasons[0].code) == ("review", "photos_disagree")
    assert {each.pet.name for each in match.candidates} == {"Bella", "Max"}


def test_a_clip_of_two_dogs_rules_neither_out(kennel, film, quick_nose_model, monkeypatch):
    def ruling_out(*_, clear, **__):
        return "different" if clear else "inconclusive"

    monkeypatch.setattr("petid.matching.verdict.Limits.compare", ruling_out)
    for name, other, verdict in (("one.mp4", 1, "different"), ("both.mp4", 2, "inconclusive")):
        clip = film(name, (1, 2), (other, 3))
        assert verify(clip, draw_nose(2), model=quick_nose_model).verdict == verdict
        assert kennel.claim(clip, "Max")[0].verdict == verdict


def test_a_clip_that_pans_to_another_cat_is_questioned(empty, tmp_path, album):
    def clip(*pets):
        views = [resize(read_photo(album.photo(pet, n)), 480, 384) for n, pet in enumerate(pets)]
        return write_clip(tmp_path / f"{pets[-1]}.mp4", views, fps=2)

    with pytest.raises(DoubtError, match="different pets"):
        empty.enroll("Tom", clip("tabby", "tuxedo"))
    assert empty.enroll("Tom", clip("tabby", "tabby")).added == 2


def test_a_clip_and_a_photo_given_together_have_a_row_each(kennel, bella):
    rows = list(kennel.match([*kennel.capture(draw_nose(2, 2)), bella], together=True))
    assert [row.dog.name for row in rows] == ["Max", "Bella"]
    assert rows[0].reasons[0].fields["photos"] in [(row.photo,) for row in rows]


def test_a_clip_is_verified_and_claimed(kennel, bella, film, quick_nose_model):
    clip = film("short.mp4", (1, 2))
    assert verify(clip, draw_nose(1), model=quick_nose_model).verdict == "same"
    first, again = (kennel.claim(bella, "Bella", case)[0] for case in ("C-1", "C-2"))
    assert first.verdict == "same" and not first.reused and again.reused


def test_enrolling_keeps_the_sharp_frames_at_full_size_and_only_once(empty, tmp_path, bella):
    sharp = scene(3, size=(1600, 480))
    write_clip(tmp_path / "pets/Rex/rex.mov", [blurred(sharp), sharp, blurred(sharp)])
    (tmp_path / "pets/Rex/cut.mp4").write_bytes((tmp_path / "pets/Rex/rex.mov").read_bytes()[:999])
    first, again = empty.enroll_from("pets"), empty.enroll_from("pets")
    assert (first.photos_added, again.photos_added, again.photos_present) == (1, 0, 1)
    assert "cut short" in first.problems[0]
    [photo] = empty.gallery.photos(empty.gallery.find("Rex").id)
    kept = read_photo(empty.gallery.picture(photo.id))
    assert photo.source == "rex.mov at 0.03 s" and kept.shape == sharp.shape
    assert sharpness(kept) > 3 * sharpness(blurred(sharp))

    assert empty.enroll("Bella", bella).added == 3
    with pytest.raises(DoubtError, match="enrolled already"):
        empty.enroll("Luna", bella)


def test_a_cats_clip_is_searched_by_its_sharp_head_and_not_a_sharper_view(
    empty, tmp_path, real_photos
):
    cat = read_photo(real_photos / "chelsea.png")[:, :450]
    grass = resize(read_photo(real_photos / "grass.png"), 450, 300)
    empty.enroll("Chelsea", cat[10:, 10:])
    [match] = empty.match(write_clip(tmp_path / "cat.mp4", [grass, blurred(cat, 3), cat]))
    assert (match.verdict, match.basis, match.species) == ("review", "looks", "cat")
    assert [round(frame.seconds * 30) for frame in match.capture.frames] == [2]
