import subprocess
import sys


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(service, files):
    pet = service.staff.post("/v1/pets", data={"name": "Bella"}, files=files((1, 0))).json()
    service.registry.accounts.add("tester", "admin")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    ran = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{service.site.url}openapi.json"),
            *("-H", f"Authorization: Bearer {service.registry.accounts.new_token('tester')}"),
            *("--checks", checks, "--phases", "coverage,fuzzing", "--max-examples", "10"),
            *("--seed", "0", "--no-shrink", "--generation-database", "none"),
        ],
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout[-8000:] + ran.stderr
    assert service.admin.get("/v1/pets").json()["total"] > 1, (
        f"{pet['name']} alone: none got through"
    )
