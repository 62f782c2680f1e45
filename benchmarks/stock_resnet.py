"""A stock timm ResNet-18, trained from scratch for a set time in a plain PyTorch loop.

It gets the same decoded images, flips, mild crops, bf16, layout and allocator settings as neonate.
"""

from time import perf_counter

import timm
import torch
from torch.nn import functional as F
from torchvision.transforms import v2

from neonate.data.augment import has_upright
from neonate.data.prepare import prepare
from neonate.data.selection import select
from neonate.devices import has_bf16, keep_freed_memory
from neonate.models.network import as_batch
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec
from neonate.tasks.classes import Classes

BATCH = 64


def accuracy_after(seconds, folder, size, lr, seed):
    keep_freed_memory()
    torch.manual_seed(seed)
    data = prepare(
        select(folder, None, DataSettings()), ImageSpec(3, size, size), DataSettings(), seed
    )
    train, held = data.train, data.evaluation.images
    images = (as_batch(torch.from_numpy(train.read(slice(None)))) - 0.47) / 0.25
    labels = Classes(data.classes).targets(train.labels)
    crop = v2.RandomResizedCrop(size, (0.8, 1), (0.95, 1.05))
    steps = [v2.RandomApply([crop], 0.7), v2.RandomHorizontalFlip()]
    if not has_upright(train):
        steps += [v2.RandomVerticalFlip(), v2.RandomApply([lambda batch: batch.mT])]
    augment = v2.Compose(steps)

    model = timm.create_model("resnet18", num_classes=len(data.classes))
    model = model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), lr, weight_decay=0.05, fused=True)
    started = perf_counter()
    while (progress := (perf_counter() - started) / seconds) < 1:
        optimizer.param_groups[0]["lr"] = lr * min(progress / 0.15, (1 - progress) / 0.85)
        indices = torch.randperm(len(images))[:BATCH]
        batch = torch.cat([augment(part) for part in images[indices].split(8)])
        with torch.autocast("cpu", torch.bfloat16, has_bf16(torch.device("cpu"))):
            scores = model(batch.contiguous(memory_format=torch.channels_last))
        F.cross_entropy(scores.float(), labels[indices], label_smoothing=0.1).backward()
        optimizer.step()
        optimizer.zero_grad()

    with torch.no_grad():
        batches = as_batch(torch.from_numpy(held.read(slice(None)))).split(BATCH)
        scores = torch.cat([model.eval()((batch - 0.47) / 0.25) for batch in batches])
    return (scores.argmax(1) == Classes(data.classes).targets(held.labels)).float().mean().item()
