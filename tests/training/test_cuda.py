import pytest
import torch
from helpers import QUICK, needs_cuda, shrunk

import neonate
from neonate.models.backbone import Backbone
from neonate.training.loop import Trainer

pytestmark = needs_cuda
STAGES = [{"size": 0.5, "grown": 0}, {"fade": 1, "kernel": "alternating"}, {"frozen": 1}]


@pytest.mark.parametrize("optimizer", ["muon", "sgd", "adam"])
def test_a_recorded_step_equals_a_plain_one(optimizer, colours, monkeypatch):
    settings = QUICK | {"schedule.stages": STAGES, "optimizer.name": optimizer, "precision": "fp32"}
    settings |= {"optimizer.lr": 0.003}
    recorded = neonate.train(colours, epochs=5, settings=settings).weights()
    monkeypatch.setattr(Backbone, "recordable", False)
    plain = neonate.train(colours, epochs=5, settings=settings).weights()
    torch.testing.assert_close(recorded, plain, atol=0.02, rtol=0.02)


def test_a_replayed_step_never_waits_for_the_host(colours, monkeypatch):
    run = Trainer.run

    def strict(self, after_step):
        def watch(trainer):
            torch.cuda.set_sync_debug_mode("default")
            after_step(trainer)
            torch.cuda.set_sync_debug_mode("error" if 3 <= trainer.record.step < 8 else "default")

        run(self, watch)

    monkeypatch.setattr(Trainer, "run", strict)
    settings = QUICK | {"batch_size": 3, "focus": 0.9, "schedule.stages": [{"saturation": 0.5}]}
    assert neonate.train(colours, epochs=1, settings=settings).is_finished


@pytest.mark.parametrize("name", ["speedrun", "jaiswal-kernels-cifar", "infant-vision", "dpt"])
def test_a_run_from_the_gpu_scores_the_same_on_the_cpu(name, colours):
    run = neonate.train(colours, recipe=name, settings=shrunk(name))
    assert run.summary["hardware"]["device"] == "cuda"
    assert neonate.evaluate(run, colours, device="cpu")["accuracy"] == run.accuracy
