import shutil
from pathlib import Path

import pytest
from helpers import QUICK, zero_a_block

import neonate
from neonate import InputError
from neonate.training import session


@pytest.mark.parametrize(
    "name",
    ["model.safetensors", "signatures.safetensors", "images.csv", "recipe.toml", "config.json"],
)
@pytest.mark.parametrize("harm", [zero_a_block, Path.unlink])
def test_a_damaged_or_lost_file_is_named(name, harm, trained, colours):
    run = shutil.copytree(trained, Path("run"))
    harm(run / name)
    with pytest.raises(InputError, match=name):
        neonate.evaluate(run, colours)


def test_renamed_classes_are_not_believed(trained):
    config = shutil.copytree(trained, Path("run")) / "config.json"
    config.write_text(config.read_text().replace('"blue"', '"violet"'))
    with pytest.raises(InputError, match="was edited"):
        neonate.load("run")


def test_other_line_ends_are_no_damage(trained, colours):
    for path in shutil.copytree(trained, Path("run")).iterdir():
        if path.suffix in (".csv", ".json", ".toml"):
            path.write_text(path.read_text(), newline="\r\n")
    assert neonate.evaluate("run", colours)["accuracy"] == trained.accuracy


def test_a_damaged_checkpoint_is_refused(colours, monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(session, "CHECKPOINT_SECONDS", 0)
        patch.setattr("neonate.pipeline.running.finish", stop)
        neonate.train(colours, epochs=1, out="run", settings=QUICK)
    zero_a_block(Path("run/checkpoint.pt"))
    with pytest.raises(InputError, match=r"checkpoint\.pt' is damaged"):
        neonate.train(colours, out="run", resume=True)
