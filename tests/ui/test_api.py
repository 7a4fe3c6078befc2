import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from petid.reports.rows import MATCH_COLUMNS, match_row


@pytest.fixture
def client(app):
    client = Client(app.site.url, verbose=False, analytics_enabled=False)
    yield client
    client.close()


def test_identify_gives_the_row_that_the_command_gives(app, client, enrol, nose):
    bella, photo = enrol("Bella", 1), nose(1, 2)
    answer = client.predict(handle_file(photo), cropped=True, api_name="/identify")
    direct = next(app.registry.match(photo, cropped=True))
    assert answer == dict(zip(MATCH_COLUMNS, match_row(direct), strict=True)) | {
        "photo": photo.name,
        "score": pytest.approx(direct.score, abs=0.05),
    }
    assert answer["dog_id"] == bella.id
    with pytest.raises(AppError, match="no photo"):
        client.predict(None, api_name="/identify")


def test_score_gives_a_row_for_each_photo(client, nose, tmp_path):
    (broken := tmp_path / "broken.jpg").write_text("not a photo")
    rows = client.predict([handle_file(broken), handle_file(nose(1))], api_name="/score")
    assert [(row["id"], row["label"] is None) for row in rows] == [
        ("broken", True),
        (nose(1).stem, False),
    ]
