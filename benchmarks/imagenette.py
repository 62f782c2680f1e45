"""Full Imagenette at 128 px from scratch, beside fastai's xresnet18 (`pip install fastai`)."""

import torch
from common import arguments, scratch, timed, train_command

from neonate.devices import has_bf16, keep_freed_memory


def peer(data, seed):
    """Five one-cycle epochs in bf16, channels-last and with our allocator settings."""
    from fastai.vision import all as fastai

    keep_freed_memory()
    fastai.set_seed(seed)
    loaders = fastai.ImageDataLoaders.from_folder(
        data,
        valid="val",
        bs=64,
        item_tfms=[fastai.RandomResizedCrop(128, min_scale=0.35), fastai.FlipItem(0.5)],
        batch_tfms=fastai.Normalize.from_stats(*fastai.imagenet_stats),
        num_workers=0,
    )

    class Fast(torch.nn.Sequential):
        def forward(self, images):
            images = images.as_subclass(torch.Tensor).contiguous(memory_format=torch.channels_last)
            with torch.autocast(images.device.type, torch.bfloat16, has_bf16(images.device)):
                return super().forward(images).float()

    class NoValidation(fastai.Callback):
        def before_validate(self):
            raise fastai.CancelValidException

    model = Fast(fastai.xresnet18(n_out=10)).to(memory_format=torch.channels_last)
    loss = fastai.LabelSmoothingCrossEntropy()
    learner = fastai.Learner(loaders, model, loss_func=loss, metrics=fastai.accuracy)
    with learner.no_bar(), learner.no_logging():
        seconds = timed(learner.fit_one_cycle, 5, 0.005, cbs=NoValidation())
        return learner.validate()[1], seconds


# DATA is the data set itself.
options = arguments(__doc__, seeds=[0], epochs=3.0, run=["ours", "peer"])
for seed in options.seeds:
    if "ours" in options.run:
        with scratch() as folder:
            words = ["--init", "none", "--size", 128, "--epochs", options.epochs, "--seed", seed]
            run = train_command(options.data, folder / "run", *words)
        print(
            f"neonate: {run['accuracy']:.1%} in {run['train_seconds']:.0f} s of training, "
            f"{run['wall_seconds']:.0f} s in all",
            flush=True,
        )
    if "peer" in options.run:
        print("xresnet18: {:.1%} in {:.0f} s of training".format(*peer(options.data, seed)))
