"""An ImageNet ResNet-18, fine-tuned in a plain loop on the split of one of our runs.

It has bf16 if the CPU does, channels-last maps, fused AdamW, images held in memory, and our
allocator settings.
With `--trial` it is scored on a fifth of the training images, for choosing its settings.
"""

import argparse
import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch.nn import functional as F

from neonate.devices import has_bf16, keep_freed_memory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("run", type=Path)
parser.add_argument("--size", type=int, nargs=2, required=True, metavar=("WIDTH", "HEIGHT"))
parser.add_argument("--epochs", type=float, required=True)
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--trial", action="store_true")
options = parser.parse_args()
keep_freed_memory()
torch.manual_seed(options.seed)


def decoded(row):
    picture = Image.open(row["path"])
    picture.draft("RGB", options.size)
    return np.asarray(picture.convert("RGB").resize(options.size, Image.Resampling.BICUBIC))


def tensors(rows):
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        images = torch.from_numpy(np.array(list(pool.map(decoded, rows)))).permute(0, 3, 1, 2)
    return images, torch.tensor([classes.index(row["label"]) for row in rows])


def scores(images):
    images = ((images / 255 - 0.45) / 0.226).contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16, has_bf16(images.device)):
        return model(images).float()


def augmented(images):
    """Flips, quarter turns if it is square, and shifts: its sets have no upright."""
    width, height = options.size
    images = images.flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
    images = images.mT if width == height and torch.rand(()) < 0.5 else images
    reach = height // 16
    top, left = torch.randint(2 * reach + 1, (2,))
    return F.pad(images, [reach] * 4, "reflect")[..., top : top + height, left : left + width]


with open(options.run / "images.csv", encoding="utf-8-sig") as file:
    table = list(csv.DictReader(file))
train, held = ([row for row in table if row["split"] == split] for split in ("train", "eval"))
if options.trial:
    train, held = [row for index, row in enumerate(train) if index % 5], train[::5]
classes = sorted({row["label"] for row in table})
images, labels = tensors(train)

model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(classes))
model = model.to(memory_format=torch.channels_last)
optimizer = torch.optim.AdamW(model.parameters(), options.lr, weight_decay=0.05, fused=True)
steps = round(options.epochs * len(train) / options.batch_size)
order = torch.cat([torch.randperm(len(train)) for _ in range(int(options.epochs) + 2)])
for step, batch in enumerate(order.split(options.batch_size)[:steps]):
    progress = (step + 0.5) / steps
    optimizer.param_groups[0]["lr"] = options.lr * min(progress / 0.15, (1 - progress) / 0.85)
    views = torch.cat([augmented(part) for part in images[batch].split(4)])
    F.cross_entropy(scores(views), labels[batch], label_smoothing=0.1).backward()
    optimizer.step()
    optimizer.zero_grad()

images, labels = tensors(held)
model.eval()
with torch.no_grad():
    guesses = torch.cat([scores(part) for part in images.split(64)]).argmax(1)
print((guesses == labels).float().mean().item())
