"""What only a process of its own can show."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from petid.models.catalog import BUNDLED

ROOT = Path(__file__).parents[2]
PETID = [sys.executable, ROOT / "petid_cli.py"]


def watch(*lines, **environment):
    # A proxy on loopback, or an offline switch, would hide what petid itself tries.
    hiding = ("_PROXY", "_OFFLINE", "HF_ENDPOINT")
    inherited = {key: text for key, text in os.environ.items() if not key.upper().endswith(hiding)}
    process = subprocess.run(
        [sys.executable, Path(__file__).with_name("watched.py"), *lines],
        env=inherited | {"PYTHONPATH": str(ROOT)} | environment,
        capture_output=True,
        text=True,
        check=True,
        timeout=900,
    )
    return json.loads(Path("watched.json").read_text()), process.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def warm(petid, gallery):
    assert petid("models download").stderr.count("is ready") == len(list(BUNDLED.iterdir()))


def test_commands_import_little_and_stay_on_this_machine(warm, pets):
    Path("boxes/labels").mkdir(parents=True)
    for photo in Path(shutil.copytree(pets, "boxes/images")).iterdir():
        Path("boxes/labels", f"{photo.stem}.txt").write_text("0 0.5 0.5 0.8 0.8\n")
    seen, said = watch(
        "--help",
        "score new/1.jpg --csv",
        "match new/1.jpg",
        "enroll Rex new/10.jpg --cropped --force",
        "verify new/1.jpg new/2.jpg --report pair.html",
        "locate new/1.jpg",
        "gallery audit",
        "gallery export backup.zip",
        "gallery import backup.zip",
        "gallery reindex",
        "demo",
        "evaluate catdog --data pets --report val.html",
        "train locator --data boxes --epochs 1",  # this one loads a backbone
        "train catdog --data pets --epochs 1",
        "models download",
        ui := f"ui --port {free_port()}",
    )
    assert seen[ui]["pages"] == [200]
    assert {line: (run["code"], run["reached"]) for line, run in seen.items()} == dict.fromkeys(
        seen, (0, [])
    ), said
    assert not {"numpy", "rich"} & set(seen["--help"]["modules"])
    assert not {"torch", "pandas", "matplotlib", "gradio"} & set(seen["match new/1.jpg"]["modules"])


@pytest.mark.parametrize("scheme", ["socks5", "socks"])  # GNOME sets the second
def test_the_app_starts_beside_a_socks_proxy_and_leaves_it_alone(scheme):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}"
        seen, said = watch(ui := f"ui --port {free_port()}", ALL_PROXY=address)
        assert (seen[ui]["code"], seen[ui]["pages"]) == (0, [200]), said
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_first_use_with_no_network_gets_one_line(photos, tmp_path):
    empty = str(tmp_path / "empty")
    seen, said = watch("score new/1.jpg", PETID_CACHE=empty, HF_HUB_CACHE=empty, HF_HUB_OFFLINE="1")
    assert seen["score new/1.jpg"]["code"] == 2
    assert [line.split()[0] for line in said.splitlines()] == ["Using", "petid:"]


@pytest.mark.parametrize("options", [["--csv"], []])
def test_a_closed_pipe_gets_one_line(gallery, options):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        process = subprocess.run(
            [*PETID, "gallery", "list", *options], stdout=pipe, stderr=subprocess.PIPE, text=True
        )
    assert process.returncode == 2 and len(process.stderr.splitlines()) == 1


def test_shell_completion():
    asking = {"_PETID_COMPLETE": "complete_bash", "COMP_WORDS": "petid gallery un"}
    environment = os.environ | asking | {"COMP_CWORD": "2"}
    assert subprocess.check_output(PETID, env=environment, text=True).split() == ["unmerge"]


@pytest.mark.parametrize("command", ["score new", "match new --cropped"])
def test_two_processes_write_what_one_does(petid, gallery, command):
    Path("new/4.jpg").touch()
    alone = petid(f"{command} -o -", code=1).stdout
    group = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    if sys.platform == "linux":
        group["GLOO_SOCKET_IFNAME"] = "lo"
    processes = [
        subprocess.Popen(
            [*PETID, *command.split(), "-o", "-"],
            env=os.environ | group | {"RANK": rank},
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        written = [process.communicate(timeout=300)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert written == [alone, ""]
    assert [process.returncode for process in processes] == [1, 0]
