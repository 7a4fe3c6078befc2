import pytest

from petid.datasets.layouts import (
    Enrolment,
    NosePhoto,
    PointedPhoto,
    read_boxes,
    read_catdog,
    read_enrolments,
    read_nose_points,
    read_noses,
)
from petid.datasets.tables import table_text
from petid.errors import InputError, TableError


@pytest.fixture
def put(tmp_path):
    def put(*names, text=""):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tuple(tmp_path / name for name in names)

    return put


def test_cats_and_dogs_are_labelled_and_never_guessed(tmp_path, put):
    cats = put("CAT.1.JPG", "Cat/1.jpg", "val/cats/cat.2.jpg")
    dogs = put("dog_7.png", "DOGS/small/1.jpg")
    rest = put("1.jpg", "cattle.jpg", "hot_dog.jpg", "cat_and_dog.jpg", "Cat/dog.3.jpg")
    found = read_catdog(tmp_path)
    labels = dict(zip(found.photos, found.labels, strict=True))
    assert labels == dict.fromkeys(cats, 0) | dict.fromkeys(dogs, 1)
    assert set(found.unlabelled) == set(rest)


def test_one_class_keeps_its_label(tmp_path, put):
    put("val/dogs/1.jpg", "other/1.jpg")
    assert read_catdog(tmp_path / "val").labels == read_catdog(tmp_path / "val/dogs").labels == (1,)
    with pytest.raises(InputError, match="is labelled"):
        read_catdog(tmp_path / "other")


def test_a_folder_per_dog(tmp_path, put):
    a, twin, orphan = put("007/a.jpg", "007/a-0.jpg", "Rex/may/a-0.jpg")
    assert read_noses(tmp_path) == [
        NosePhoto(a, "007"),
        NosePhoto(twin, "007", a),
        NosePhoto(orphan, "Rex"),
    ]
    assert read_enrolments(tmp_path).pets == [
        Enrolment({"name": "007"}, (a, twin)),
        Enrolment({"name": "Rex"}, (orphan,)),
    ]


def test_flat_names(tmp_path, put):
    a, twin = put("12_a_b.jpg", "12_a_b-0.jpg")
    assert read_noses(tmp_path) == [NosePhoto(a, "12"), NosePhoto(twin, "12", a)]


def test_the_challenge_table(tmp_path, put):
    a, twin = put("images/A_1.jpg", "images/A_1-0.jpg")
    (table,) = put("train_data.csv", text="dog ID,nose print image\nNA,A*1.jpg\nNA,A*1-0.jpg\n")
    expected = [NosePhoto(a, "NA"), NosePhoto(twin, "NA", a)]
    assert read_noses(tmp_path) == read_noses(table) == expected
    assert read_enrolments(tmp_path).pets == [Enrolment({"ref": "NA"}, (a, twin), row=2)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["IMG_0001.jpg"], "which dog"),
        (["images/nose.jpg"], "which dog"),
        (["Rex/1.jpg", "Bella_1.jpg"], "beside the dogs' folders"),
        (["train/Rex/1.jpg", "val/Bella/1.jpg"], "set of dogs"),
    ],
)
def test_a_doubtful_folder_is_refused(tmp_path, put, names, message):
    put(*names)
    with pytest.raises(InputError, match=message):
        read_enrolments(tmp_path)


def test_rows_group_by_id_then_microchip_then_name(put):
    a, b, c, d, e, f, g = put("a.jpg", "b/1.jpg", "b/2.jpg", "d.jpg", "e.jpg", "f.jpg", "g.jpg")
    text = """ID,Dog,Photo,Microchip number,Owner,Notes
007,Bella,a.jpg,,Ann,shy
007,,b,111,,bites
,Bella,d.jpg,985 112,,
,Bella,.\\e.jpg,985112,,
,Rex,f.jpg,n/a,,
,Max,g.jpg,n/a,,
"""
    assert read_enrolments(*put("dogs.csv", text=text)).pets == [
        Enrolment(
            {
                "ref": "007",
                "name": "Bella",
                "microchip": "111",
                "owner": "Ann",
                "notes": "shy\nbites",
            },
            (a, b, c),
            row=2,
        ),
        Enrolment({"name": "Bella", "microchip": "985 112"}, (d, e), row=4),
        Enrolment({"name": "Rex"}, (f,), row=6),
        Enrolment({"name": "Max"}, (g,), row=7),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,Rex,a,,\n1,Max,b,,", "row 3: the name is 'Max'"),
        ("1,Rex,a,11,\n1,Rex,b,12,", "row 3: the microchip is '12'"),
        (",Rex,a,,Ann\n,Rex,b,,Bob", "row 3: the owner is 'Bob'"),
        ("1,Rex,a,11,\n2,Max,b,11,", "row 3: row 2 has the same microchip"),
        (",Rex,a,11,\n,Rex,b,,", "row 3: 'Rex' may or may not"),
        (",Rex,a,,\n,Max,a,,", "row 3: row 2 gives a to another pet"),
        (",Rex,a,9.85E+14,", "row 2: a spreadsheet has turned the microchip"),
        ("1.0,Rex,a,,", "row 2: a spreadsheet has turned the id"),
        (",,a,,", "row 2: no pet is named"),
        (",Rex,.,,", "row 2: the folder '.' holds no photos"),
    ],
)
def test_doubtful_rows_are_named(put, rows, message):
    with pytest.raises(TableError, match=message):
        read_enrolments(*put("dogs.csv", text=f"id,name,photo,microchip,owner\n{rows}"))


@pytest.mark.parametrize(
    ("other", "day"),
    [("31.01.2026", "2026-03-04"), ("1/31/2026", "2026-04-03"), ("01/02/2026", None)],
)
def test_a_column_shows_the_order_of_its_dates(put, other, day):
    text = f"name,species,status date\nAda,Cat.,04/03/2026\nBo,K-9,{other}\n"
    ada, bo = read_enrolments(*put("pets.csv", text=text)).pets
    assert ada.fields.get("status_date") == day
    assert (ada.fields["species"], bo.fields["species"]) == ("cat", "dog")


@pytest.mark.parametrize("name", ["=Rex", "2.0", "'t Hondje"])
def test_a_table_written_by_petid_reads_back(put, name):
    row = ["007", name, "-a.jpg", "085112345678901", "+44 20 7946", "@vet\nsaid 'ok' "]
    text = table_text(["id", "name", "photo", "microchip", "owner", "notes"], [row])
    fields = {"ref": "007", "name": name, "microchip": row[3], "owner": row[4], "notes": row[5]}
    expected = Enrolment(fields, put("-a.jpg"), row=2)
    assert read_enrolments(*put("dogs.csv", text=text)).pets == [expected]


def test_boxes_polygons_and_photos_without_a_nose(tmp_path, put):
    put(
        "a/images/x.rf.1.jpg",
        "images/val/y.z.jpg",
        "images/val/unlabelled.jpg",
        "labels/val/y.z.txt",
    )
    put("a/labels/x.rf.1.txt", text="3 .5 .875 .5 .5\r\n\r\n0 .1 .2 .4 .3 .2 .6\r\n")
    assert [(photo.group, photo.boxes) for photo in read_boxes(tmp_path)] == [
        ("x", ((0.25, 0.625, 0.75, 1.0), (0.1, 0.2, 0.4, 0.6))),
        ("y.z", ()),
    ]


@pytest.mark.parametrize("line", ["0 120 80 30 30", "0 .5 .5", "0 .5 .5 0 .1", "0 nan .5 .1 .1"])
def test_a_bad_box_names_its_line(tmp_path, put, line):
    put("images/x.jpg")
    put("labels/x.txt", text=f"\n{line}")
    with pytest.raises(TableError, match=r"x\.txt, line 2"):
        read_boxes(tmp_path)


def test_nose_points_are_for_dogs_whose_photo_exists(tmp_path, put):
    dog, _ = put("images/dogs/pug_1.jpg", "images/cats/Bengal_1.jpg")
    put("a_noses.txt", text='pug_1.jpg,"(3, 4)"\nBengal_1.jpg,"(5, 6)"\npug_2.jpg,"(7, 8)"\n')
    assert read_nose_points(tmp_path) == [PointedPhoto(dog, (3, 4))]
