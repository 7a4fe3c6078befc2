import subprocess
import sys

from petid import Registry, draw_nose
from petid.server.server import serving
from petid.store.erasure import erased

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error(postgres, quick_nose_model, monkeypatch):
    """On the stricter database, and with no token, which it would soon revoke."""
    monkeypatch.setattr("petid.ui.workspace.Workspace.warm_up", lambda self: None)
    url = postgres.blank_url()
    with Registry(url, model=quick_nose_model) as registry, serving(url, 0) as site:
        registry.enroll("Bella", draw_nose(1))
        registry.claim(draw_nose(1, 1), "Bella", "C1")
        ran = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}openapi.json"),
                *("--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", "10"),
                *("--seed", "0", "--no-shrink", "--generation-database", "none"),
            ],
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stdout[-8000:] + ran.stderr
        enrolled = registry.gallery.count(species=None) + len(erased(registry.gallery.database))
        assert enrolled > 1  # so its requests got through
