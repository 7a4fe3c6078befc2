"""Guided capture, with Chromium's fake camera playing a file."""

import cv2
import pytest
from playwright.sync_api import expect

from petid.media.decode import read_photo
from petid.media.video import sharpness
from tests.filming import blurred, scene
from tests.ui.visitor import PHONE

# Found and measured in one step, because each piece of advice replaces the outline.
OUTLINE = "noses => noses.firstElementChild?.getBoundingClientRect().toJSON()"


@pytest.fixture
def show(camera_feed, app):
    """Chromium reads the file anew each time that the camera opens."""
    before = camera_feed.read_bytes()

    def write(*frames):
        planes = (cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes() for frame in frames)
        head = b"YUV4MPEG2 W640 H480 F5:1 Ip A1:1 C420jpeg\n"
        camera_feed.write_bytes(head + b"".join(b"FRAME\n" + each for each in planes))

    yield write
    camera_feed.write_bytes(before)
    for shot in app.site.shared.glob("*/camera-*.jpg"):
        shot.unlink()


def test_a_phone_boxes_the_nose_advises_and_takes_the_sharp_frame(app, visitor, enrol, show):
    enrol("Bella", 1)
    sharp = scene(1, 2)
    visitor.page.set_viewport_size(PHONE)
    visitor.visit()
    faults = {"Move closer": scene(1, 2, 100), "More light": sharp // 8, "steadier": blurred(sharp)}
    for advice, frame in faults.items():
        show(frame)
        visitor.click("Use the camera")
        expect(visitor.page.locator(".advice")).to_contain_text(advice)
        for part in ("video", ".advice", "[data-does=shoot]"):
            expect(visitor.page.locator(part)).to_be_in_viewport(ratio=0.99)
        video = visitor.page.locator("video").bounding_box()
        box = visitor.page.locator(".noses").evaluate(OUTLINE)
        visitor.click("Close the camera")
    shown = [box["x"] - video["x"], box["y"] - video["y"], box["width"], box["height"]]
    assert [640 * px / video["width"] for px in shown] == pytest.approx([100, 60, 360, 360], abs=25)
    expect(visitor.box().locator("li")).to_have_count(0)

    show(*[blurred(sharp)] * 5, *[sharp] * 10)
    visitor.click("Use the camera")
    visitor.sees("This is Bella")
    expect(visitor.page.locator("video")).to_be_hidden()
    tile = visitor.box().locator("li span").inner_text()
    [shot] = map(read_photo, app.site.shared.glob(f"*/{tile}"))
    assert shot.shape == sharp.shape and sharpness(shot) > 0.7 * sharpness(sharp)


def test_the_photo_can_be_taken_by_hand_when_no_advice_comes(visitor, show):
    show(scene(1, 2))
    visitor.visit("enrol")
    visitor.page.route("**/camera/advice", lambda route: route.fulfill(status=503))
    visitor.click("Use the camera")
    visitor.sees("No advice just now")
    visitor.click("Take the photo")
    expect(visitor.box().locator("li")).to_have_count(1)
