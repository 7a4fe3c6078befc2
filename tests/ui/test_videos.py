import zipfile

from playwright.sync_api import expect

from petid import draw_nose
from tests.filming import shaky, write_clip


def test_a_zipped_video_is_enrolled_and_another_names_the_dog(app, visitor, tmp_path):
    first, second = (write_clip(tmp_path / f"{v}.mp4", shaky([draw_nose(1, v)])) for v in (0, 1))
    with zipfile.ZipFile(tmp_path / "intake.zip", "w") as archive:
        archive.writestr("dogs.csv", "Name,Clip\nBella,0.mp4\n")
        archive.write(first, first.name)
    visitor.visit("enrol/many")
    visitor.add_files(tmp_path / "intake.zip")
    visitor.click("Save 1 record")
    visitor.sees("Enrolled 1 new record")

    visitor.visit()
    visitor.add_files(second)
    visitor.sees("This is Bella")
    expect(visitor.box().locator("li img")).to_have_js_property("naturalWidth", 256)
    visitor.click("Confirm and add")
    visitor.sees("Added 1 photo to Bella")
    stored = app.gallery.photos(app.gallery.find("Bella").id)
    assert [photo.source for photo in stored] == ["0.mp4 at 0.10 s", "1.mp4 at 0.10 s"]
