"""A new world to pre-train in: noisy gratings, whose class is their angle and spacing."""

import torch

import neonate


def gratings(labels, side):
    """An image from 0 to 1 for each label. torch's random numbers are seeded already."""
    angle, cycles = labels.view(-1, 1, 1, 1) % 4 * torch.pi / 4, 2 + labels.view(-1, 1, 1, 1) // 4
    line = torch.linspace(0, 2 * torch.pi, side)
    across = line * angle.cos() + line[:, None] * angle.sin()
    waves = torch.sin(cycles * across + 7 * torch.rand(angle.shape))
    return 0.5 + waves * torch.rand(len(labels), 3, 1, 1) / 2 + 0.05 * torch.randn(waves.shape)


if __name__ == "__main__":
    world = {"source": gratings, "world.objects": 12, "world.images": 512, "batch_size": 32}
    small = {"network.width": 0.25, "size": 16, "epochs": 4}
    weights = neonate.pretrain(settings=world | small)
    accuracy = neonate.train("digits", init=weights, per_class=30, size=16, epochs=20).accuracy
    print(f"Accuracy on digits: {accuracy:.1%}")
