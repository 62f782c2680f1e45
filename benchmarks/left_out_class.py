"""How well strangeness, and low probability, single out a class that training did not have."""

from common import arguments, scratch, spread
from sklearn.metrics import roc_auc_score

import neonate

options = arguments(__doc__, sets=["eurosat", "blood"], per_class=20, left_out=[0, 3, 6], epochs=30)
for name in options.sets:
    data, areas = options.data / name, {"strangeness": [], "low probability": []}
    paths = sorted(data.glob("test/*/*"))[::2]
    classes = sorted({path.parent.name for path in paths})
    for number in options.left_out:
        with scratch() as folder:
            kept = [each for each in classes if each != classes[number]]
            run = neonate.train(
                data,
                classes=kept,
                per_class=options.per_class,
                epochs=options.epochs,
                out=folder / "run",
                quiet=True,
            )
            classifier, is_new = neonate.load(run), [path.parent.name not in kept for path in paths]
            areas["strangeness"].append(roc_auc_score(is_new, classifier.strangeness(paths)))
            areas["low probability"].append(
                roc_auc_score(is_new, -classifier.probabilities(paths).max(1))
            )
    print(
        f"{name}, AUROC:", *(f"{key} {spread(each, 2)};" for key, each in areas.items()), flush=True
    )
