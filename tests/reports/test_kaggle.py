import pytest

from petid.errors import InputError
from petid.reports.kaggle import kaggle_rows
from petid.species.cascade import Score


def test_neither_keeps_its_label():
    scores = [Score("test/1.jpg", "dog", 0.99), Score("test/2.jpg", "neither", 0.6, "a car")]
    assert list(kaggle_rows(scores)) == [("1", 0.99), ("2", 0.6)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [(Score("2.jpg", "error", None, "empty"), "empty"), (Score("b/1.png", "cat", 0.1), "id 1")],
)
def test_an_invalid_submission_gives_no_row_at_all(bad, cause):
    with pytest.raises(InputError, match=cause):
        next(kaggle_rows([Score("1.jpg", "dog", 0.99), bad]))
