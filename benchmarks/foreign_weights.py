"""`--init timm/NAME` with no other flag, beside a logistic probe tuned by cross-validation."""

import numpy as np
import timm
import torch
from common import SETS, arguments, kept_run
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import neonate
from neonate.files import read_csv
from neonate.models.network import as_batch
from neonate.recipe.loading import load_recipe

options = arguments(
    __doc__,
    models=["vit_small_patch14_dinov2.lvd142m"],
    sets=list(SETS),
    per_class=20,
    seeds=[0],
    out="runs",
)


@torch.no_grad()
def probes_accuracy(name, folder):
    """On the run's own split, at its size, with timm's features."""
    classifier, rows = neonate.load(folder), read_csv(folder / "images.csv")
    sized = (
        {"img_size": classifier.spec.size} if timm.get_pretrained_cfg(name).fixed_input_size else {}
    )
    model = timm.create_model(name, pretrained=True, num_classes=0, **sized).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))

    def examples(split):
        paths, labels = zip(
            *((row["path"], row["label"]) for row in rows if row["split"] == split), strict=True
        )
        pixels = torch.from_numpy(
            np.concatenate([chunk.whole() for chunk in classifier.chunks(paths)])
        )
        with torch.autocast("cpu", torch.bfloat16):
            features = [model((as_batch(each) - mean) / std).float() for each in pixels.split(32)]
        return torch.cat(features).numpy(), labels

    search = GridSearchCV(LogisticRegression(max_iter=500), {"alpha": np.logspace(-4, 4, 10)}, cv=4)
    return search.fit(*examples("train")).score(*examples("eval"))


for model in options.models:
    for name in options.sets:
        path, *words = SETS[name]
        words += [
            "--init",
            f"timm/{model}",
            *(["--per-class", options.per_class] if options.per_class else []),
        ]
        for seed in options.seeds:
            run = kept_run(
                options.data / path,
                options.out,
                f"{name}-{options.per_class}-{model}",
                seed,
                *words,
            )
            recipe = load_recipe(run["folder"] / "recipe.toml")
            print(
                f"{model}, {name}, seed {seed}: {run['accuracy']:.1%} after",
                f"{recipe.phases[0].epochs:g} epochs at {recipe.size} px,",
                f"{run['total_seconds']:.0f} s, calibration error {run['calibration_error']:.3f};",
                f"the probe {probes_accuracy(model, run['folder']):.1%}",
                flush=True,
            )
