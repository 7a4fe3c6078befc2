from petid import draw_nose
from tests.filming import shaky, write_clip


def test_a_video_is_enrolled_and_matched_as_one_file(service, tmp_path):
    def sent(view):
        clip = write_clip(tmp_path / "clip.mp4", shaky([draw_nose(1, view)]))
        return [("photos", ("clip.mp4", clip.read_bytes()))]

    made = service.staff.post("/v1/pets", data={"name": "Bella"}, files=sent(0))
    assert (made.status_code, made.json()["photos"]) == (201, 1)
    found = service.viewer.post("/v1/match", files=sent(1)).json()
    assert (found["photo"], found["verdict"], found["pet"]) == ("clip.mp4", "match", "Bella")


def test_advice_refuses_what_is_no_picture(service):
    for frame in (b"no picture", b""):
        refused = service.viewer.post("/camera/advice", content=frame)
        assert 400 <= refused.status_code < 500
