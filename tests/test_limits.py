import pytest
import torch
from helpers import QUICK

import neonate
from neonate import InputError, devices
from neonate.training import limits


def test_a_run_that_could_not_finish_is_refused_with_the_fix(colours, monkeypatch):
    with pytest.raises(InputError, match=r"Give epochs=\d+ or fewer"):
        neonate.train(colours, epochs=1e7, settings=QUICK)
    monkeypatch.setattr(limits, "memory_of", lambda device: 10**7)
    with pytest.raises(InputError, match="Lower `size` or batch_size"):
        neonate.train(colours, size=256, settings=QUICK)


def test_a_card_without_kernels_gives_way_to_the_cpu(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        devices, "_fault_on", lambda device: "no kernel image" * (device.type == "cuda")
    )
    assert devices.choose_device().type == "cpu"
    assert "no kernel image" in capsys.readouterr().err
    with pytest.raises(InputError, match='use device="cpu"'):
        devices.choose_device("cuda")


@pytest.fixture
def backends():
    operations = torch.backends.cudnn.conv, torch.backends.mkldnn.conv
    before = [each.fp32_precision for each in operations]
    yield operations
    for each, value in zip(operations, before, strict=True):
        each.fp32_precision = value


def test_the_hosts_precision_switches_are_kept_and_change_no_answer(trained, colours, backends):
    expected = neonate.load(trained, device="cpu").probabilities(colours / "test")
    backends[0].fp32_precision, backends[1].fp32_precision = "ieee", "bf16"
    assert (neonate.load(trained, device="cpu").probabilities(colours / "test") == expected).all()
    assert neonate.train(colours, epochs=1, settings=QUICK).is_finished
    assert backends[1].fp32_precision == "bf16"


def test_predicting_leaves_the_allocator_alone(trained, colours, monkeypatch):
    monkeypatch.setattr(devices.ctypes, "CDLL", None)
    assert neonate.load(trained)(colours / "test/red/0.png")[0].label == "red"
