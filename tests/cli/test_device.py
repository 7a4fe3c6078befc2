import pytest

from petid.models import folder, runtime

COMMANDS = [
    *("score .", "enroll Rex a.jpg", "match .", "verify a b", "locate .", "embed . -o a.npz"),
    *("evaluate nose --data .", "demo", "ui", "models download", "train nose --data ."),
    *("gallery audit", "gallery import a.zip", "gallery reindex"),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_that_runs_a_network_checks_its_device(refused, command):
    assert "has no device 'cuda:99'" in refused(f"{command} --device cuda:99")


def test_the_device_reaches_the_networks_and_ends_with_the_command(petid, real_photos, monkeypatch):
    asked = []

    def make_runner(spec, weights, device):
        asked.append(runtime.wanted_device(device))
        return runtime.make_runner(spec, weights, device)

    monkeypatch.setattr(folder, "make_runner", make_runner)
    petid("score --device cpu", real_photos / "chelsea.png")
    assert set(asked) == {"cpu"} and runtime.wanted_device("auto") == "auto"
