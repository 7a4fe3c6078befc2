from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from petid.datasets.drawn import draw_nose
from petid.evaluation.result import Curve, Evaluation, Figure, Mistake
from petid.models.catalog import open_model
from petid.registry.comparing import verify
from petid.registry.registry import Registry
from petid.registry.results import Finding
from petid.reports import pages
from petid.reports.answers import Answer
from petid.reports.evaluation import evaluation_page
from petid.store.records import Record

HOSTILE = '<script>alert("x")</script> {{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)
        assert not self.tags & {"script", "link", "a", "iframe"}
        assert all(source.startswith("data:image/") for source in self.sources)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name == "src"]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def registry(quick_nose_model):
    with Registry(model=quick_nose_model) as registry:
        record = Record(HOSTILE, "007", HOSTILE, HOSTILE)
        registry.enroll(record, draw_nose(1), cropped=True)
        yield registry


def test_match_page_shows_every_verdict_with_names_as_text(registry):
    photos = [draw_nose(1), draw_nose(2), b"broken"]
    matches = list(registry.match(photos, cropped=True, false_match_rate=0.01))
    page = Page(pages.match_page(registry, matches))
    for expected in (HOSTILE, matches[0].capture.sha256, "Reused", "cannot be read", "1% of"):
        assert expected in page.text
    assert f"{matches[0].limits.match:.2f}" in page.text


def test_a_claimants_report_tells_nothing_of_other_records(registry):
    rex = Record("Rex", "985112000000002", "Ann Owner", "bites")
    rex = registry.enroll(rex, draw_nose(2), cropped=True, force=True).dog
    bella = registry.enroll(
        Record("Bella", "985112000000003", "Bo Owner"), draw_nose(3), cropped=True, force=True
    ).dog
    [match] = registry.match(draw_nose(3, 1), cropped=True)
    assert (match.dog, len(match.candidates)) == (bella, 3)

    def told(verdict, chosen=""):
        page = Page(pages.answer_page(registry, Answer([replace(match, verdict=verdict)]), chosen))
        secrets = ("Bella", "Rex", HOSTILE, "98511200000000", "Owner", "bites")
        return [each for each in secrets if each in page.text], len(page.sources)

    assert told("match") == (["Bella"], 3)  # the photo, the enrolled one, and the two noses
    assert told("review") == ([], 2)
    assert told("review", chosen=rex.id) == (["Rex"], 3)
    assert told("unknown") == ([], 1)


def test_each_report_states_the_error_rates_of_its_own_kind(quick_nose_model):
    figures = {"known_called_unknown": 0.041, "named_wrong": 0.002, "same_called_different": 0.052}
    model = quick_nose_model.with_card(replace(quick_nose_model.card, figures=figures))
    with Registry(model=model) as registry:
        search = Page(pages.match_page(registry, list(registry.match(b"broken")))).text
    pair = Page(pages.comparisons_page([verify(b"a", b"b", model=model)], model)).text
    rates = ("4.1% of enrolled dogs were missed", "0.2% of", "5.2% of pairs of one dog were missed")
    assert [each in search for each in rates] == [True, True, False]
    assert [each in pair for each in rates] == [False, False, True]


def test_a_page_says_when_it_leaves_cases_out(registry, monkeypatch):
    monkeypatch.setattr(pages, "MOST_CASES", 1)
    matches = list(registry.match([b"a", b"b"], cropped=True))
    assert "first 1 of 2" in Page(pages.match_page(registry, matches)).text


def test_findings_page_has_what_defends_a_finding(registry):
    assert "found nothing" in Page(pages.findings_page(registry, [])).text
    registry.enroll("Twin", draw_nose(1), cropped=True, force=True)
    findings = registry.audit()
    assert {finding.kind for finding in findings} == {"same dog", "same photo"}
    page = Page(pages.findings_page(registry, findings))
    threshold = f"{findings[0].limits.match:.2f}"
    fingerprint = registry.model.card.fingerprint
    for expected in (HOSTILE, "Twin", findings[0].photos[0].sha256, fingerprint, threshold):
        assert expected in page.text
    assert len(page.sources) == 5


def test_only_a_finding_that_rests_on_noses_shows_them(registry):
    registry.enroll(HOSTILE, draw_nose(2), cropped=True, force=True)
    [pet] = registry.gallery.pets()
    mixed = Finding("two dogs", (pet, pet), tuple(registry.gallery.photos(pet.id)), "unlike")
    for kind, on_noses in (("two dogs", True), ("same photo", False)):
        page = Page(pages.findings_page(registry, [replace(mixed, kind=kind)]))
        assert (len(page.sources) == 3, "play no part" not in page.text) == (on_noses, on_noses)
        assert "of enrolled dogs were" not in page.text


def test_comparison_page_claims_only_measured_rates(nose_model):
    comparison = verify(draw_nose(1), draw_nose(1, 1), cropped=True, model=nose_model)

    def text(**fields):
        model = nose_model.with_card(replace(nose_model.card, **fields))
        return Page(pages.comparisons_page([comparison], model)).text

    assert "No error rate has been measured" in text(figures={})
    measured = text(figures={"different_called_same": 0.0031}, data="800 held-out dogs")
    for expected in ("0.31% of pairs", "800 held-out dogs", "0.5% of", comparison.second.sha256):
        assert expected in measured


def test_comparison_page_of_an_unreadable_photo(nose_model):
    comparison = verify(draw_nose(1), b"broken", cropped=True, model=nose_model)
    assert len(Page(pages.comparisons_page([comparison], nose_model)).sources) == 1


def test_evaluation_page(nose_model, write_nose, tmp_path):
    photos = [write_nose(tmp_path / f"{dog}.jpg", dog) for dog in range(2)]
    evaluation = Evaluation(
        nose_model,
        {"rank1": Figure(0.5, 0.25, 0.75, 12)},
        [Curve("ROC", "false", "true", {"all": (np.array([0.01, 1]), [0.5, 1])}, log_x=True)],
        [Mistake(HOSTILE, (photos[0], tmp_path / "gone.jpg"))],
        ["Left out caf\udce9.jpg"],
        photos,
    )
    html = evaluation_page(evaluation)
    page = Page(html.encode().decode())
    assert "0.2500 – 0.7500" in page.text and HOSTILE in page.text and "Left out" in page.text
    assert len(page.sources) == 1 + 1 + 2 * 6

    of_looks = replace(evaluation, model=open_model("looks"))
    assert "Augmented" not in evaluation_page(of_looks)  # a nose's views are not what it trains on
