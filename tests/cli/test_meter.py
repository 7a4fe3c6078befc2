import sys
from types import SimpleNamespace

from petid.cli import meter


def test_a_log_gets_a_line_now_and_then(monkeypatch, capsys):
    clock = iter([0, 1, 20, 21, 40])
    monkeypatch.setattr(meter, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with meter.meter() as progress:
        for done in (50, 51, 70, 71, 100):
            progress("Training", done, 100)
    assert capsys.readouterr() == ("", "Training: 70 of 100, 0:00:30 left\n")


def test_a_terminal_gets_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with meter.meter() as progress:
        progress("Reading [photos]", 1, 4)
        print("a result")
    out, err = capsys.readouterr()
    assert out == "a result\n" and "Reading [photos]" in err and "1/4" in err
