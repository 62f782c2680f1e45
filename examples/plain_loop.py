"""The schedule, the retina and growth in a plain PyTorch loop. See the marked lines."""

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.nn import functional as F

from neonate import FadeIn, Growth, Schedule, Stage, retina

torch.manual_seed(0)
digits = load_digits()
images = torch.tensor(digits.images / 16).float()[:, None].expand(-1, 3, -1, -1)
images, labels = F.interpolate(images, 16), torch.tensor(digits.target)


def block(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()
    )


model = nn.Sequential(
    block(3, 32),
    FadeIn(block(32, 32)),  # neonate: this block grows in
    nn.AdaptiveMaxPool2d(3),
    nn.Flatten(),
    nn.Linear(32 * 9, 10),
)
optimizer = torch.optim.Adam(model.parameters(), 3e-3)

schedule = Schedule([Stage(1, size=0.5, contrast=0.5, grown=0), Stage(3, fade=1)])  # neonate
growth = Growth(model)  # neonate
steps = 200
for step in range(steps):
    batch = torch.randint(1400, (64,))
    state = schedule.at(step / steps)  # neonate
    growth.apply(state)  # neonate
    loss = F.cross_entropy(model(retina(images[batch], state)), labels[batch])  # neonate
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

accuracy = (model.eval()(images[1400:]).argmax(1) == labels[1400:]).float().mean().item()
print(f"Accuracy: {accuracy:.1%}")
