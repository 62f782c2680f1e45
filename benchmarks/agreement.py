"""Things that must agree: predict and the summary, two runs of a seed, the retina and torchvision,
and a network's output before and after it grows.
"""

import torch
from common import arguments, scratch
from torchvision.transforms.v2 import functional as tv

import neonate
from neonate import Growth, State, retina
from neonate.files import read_csv
from neonate.models.network import Architecture
from neonate.spec import ImageSpec

data = arguments(__doc__).data / "eurosat"
with scratch() as folder:
    first, second = (
        neonate.train(data, epochs=1, out=folder / name, device="cpu", quiet=True) for name in "ab"
    )
    rows = [row for row in read_csv(first / "images.csv") if row["split"] == "eval"]
    predictions = neonate.predict(first, [row["path"] for row in rows])
    right = sum(each.label == row["label"] for each, row in zip(predictions, rows, strict=True))
    print(f"Accuracy: {first.accuracy} in the summary, {right / len(rows)} by predict")
    weights = [(run / "model.safetensors").read_bytes() for run in (first, second)]
    print(f"Two runs of one seed give identical weights: {weights[0] == weights[1]}")

images = torch.rand(16, 3, 32, 32, generator=torch.Generator().manual_seed(0))
for name, state, theirs in (
    ("saturation", State(saturation=0.33), tv.adjust_saturation(images, 0.33)),
    ("contrast", State(contrast=0.6), tv.adjust_contrast(images, 0.6)),
    ("blur", State(blur=2), tv.gaussian_blur(images, 13, 2.0)),
    ("size", State(size=0.75), tv.resize(images, [24, 24])),
):
    largest = (retina(images, state) - theirs).abs().max()
    print(f"Largest difference from torchvision, {name}: {largest:.1e}")

for name in ("fast", "growing-vgg", "resnet18"):
    model = Architecture(name, 1, (64, 128, 256), (1, 1, 1), 1, "small").build(ImageSpec(3, 32, 32))
    if name == "fast":
        model.stem.fit(images)
    outputs = []
    for state in (State(settled=0, grown=0), State(settled=0, grown=0.5, alpha=0)):
        Growth(model).apply(state)
        outputs.append(model(images))
    print(f"Change of output as {name} grows: {(outputs[1] - outputs[0]).abs().max()}")
