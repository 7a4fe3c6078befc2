# `python` is the interpreter that petid is installed in; a .venv beside this file comes first.
python := if path_exists(".venv/bin/python") == "true" { ".venv/bin/python" } else if path_exists(".venv/Scripts/python.exe") == "true" { ".venv/Scripts/python.exe" } else { "python" }

# Run the tests; they need no data set
test *arguments:
    {{ python }} -m pytest {{ arguments }}

# Check style, types and the direction of imports
lint:
    {{ python }} -m ruff check .
    {{ python }} -m ruff format --check .
    {{ python }} -m mypy
    {{ python }} -c "from importlinter.cli import lint_imports_command as lint; lint()"

# Time every interface (or --only score, --only enroll) beside the peers, which get their own environment
bench *arguments:
    {{ python }} -m venv .venv-peers
    {{ python }} -m pip --python .venv-peers install -q --group peers
    {{ python }} -m benchmarks.speed {{ arguments }}

# Set the bundled nose model's thresholds on a folder of labelled nose crops
calibrate data *arguments:
    {{ python }} -m benchmarks.calibrate {{ data }} {{ arguments }}

# Kill enrol, merge and reindex at random moments, and check the gallery after each
kills count="100":
    {{ python }} -m pytest tests/registry/test_kills.py --kills {{ count }}

# Open the app
ui *arguments:
    {{ python }} gradio_app.py {{ arguments }}

# Two servers on one PostgreSQL, through a kill and a crash; then the service's timings
service:
    {{ python }} -m benchmarks.two_servers
    {{ python }} -m benchmarks.service
