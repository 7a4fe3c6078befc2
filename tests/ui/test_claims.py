import re

from openpyxl import load_workbook

from petid import Record


def test_a_claim_is_checked_and_its_report_prints_on_one_page(app, visitor, enrol, nose):
    enrol(Record("Bella", ref="P-1", owner="Ana Silva"), 1, views=[0])
    enrol("Max", 2, views=[0])
    app.registry.claim([nose(1, 0), nose(2, 0), nose(2, 1)], "Max", "C-1")
    visitor.visit("claim")
    visitor.add_files(nose(1, 0), nose(1, 1), nose(2, 0), nose(2, 1))
    visitor.fill({"Pet": "p-1", "Case number": "C-2"})
    visitor.click("Check this claim")
    visitor.sees("Some photos show the pet on the policy, and some do not")
    visitor.sees("from claim C-1 for Max")
    report = visitor.download("Download a report").path().read_text()
    assert "C-2" in report and not re.search(r"\bMax \(|Silva", report)
    visitor.page.goto("about:blank")
    visitor.page.set_content(report)
    for paper in ("A4", "Letter"):
        margin = dict.fromkeys(("top", "bottom", "left", "right"), "1cm")
        assert (
            len(re.findall(rb"/Type /Page\b", visitor.page.pdf(format=paper, margin=margin))) == 1
        )


def test_a_table_of_claims_can_name_only_its_own_photos(visitor, enrol, nose, tmp_path):
    enrol(Record("Bella", ref="P-1"), 1, views=[0])
    table = tmp_path / "claims.csv"
    table.write_text(f"photo,ref\n{nose(1, 1).name},P-1\n{nose(1, 2)},P-1\n")
    visitor.visit("claim")
    visitor.text("Check many from a table").click()
    visitor.add_files(table, nose(1, 1), box=1)
    visitor.download("Check the table").save_as(tmp_path / "checks.xlsx")
    rows = list(load_workbook(tmp_path / "checks.xlsx").active.values)
    assert [row[2] for row in rows] == ["verdict", "same", "error"]
