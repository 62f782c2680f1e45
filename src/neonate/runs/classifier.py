"""A trained model, ready to label images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.data.decode import UnreadableError, decode
from neonate.data.images import Images
from neonate.data.parallel import in_parallel
from neonate.data.sources import find_images
from neonate.devices import autocast, full_precision, has_bf16, keep_freed_memory
from neonate.errors import InputError
from neonate.models.fast import FastNetwork
from neonate.models.network import (
    OWN_MODULE,
    Architecture,
    HeadShape,
    Network,
    as_batch,
    centre_crop,
)
from neonate.runs.folder import WEIGHTS, Run
from neonate.runs.screening import with_close_calls_checked

_BATCH_PIXELS = {"cpu": 2**18, "mps": 2**20, "cuda": 2**21}
_CHUNK_PIXELS = 2**23  # Decoded at a time. A job that fills a chunk is a large one.
_LEAST_ROUGH_CHUNK = 128  # With fewer images, checking a sample in fp32 eats the gain of bf16.
_MOST_UNDECODED = 256  # Each may be an open file or a whole video frame.


@dataclass(frozen=True)
class Prediction:
    """A label and its probability, or the reason why the image could not be read."""

    path: str
    label: str | None = None
    probability: float | None = None
    error: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


class Views(nn.Module):
    """Class scores for decoded images from 0 to 1, averaged over the test-time views."""

    def __init__(self, network: Network, side: int, count: int) -> None:
        super().__init__()
        self.network, self.side, self.count = network, side, count

    def forward(self, images: Tensor) -> Tensor:
        images = centre_crop(images, self.side)
        if self.count == 1:
            return self.network(images)
        scores = self._with_mirror(images)
        if self.count == 2:
            return scores
        padded = F.pad(images, (1, 1, 1, 1), mode="reflect")
        shifted = self._with_mirror(padded[..., :-2, :-2]) + self._with_mirror(padded[..., 2:, 2:])
        return scores / 2 + shifted / 4

    def _with_mirror(self, images: Tensor) -> Tensor:
        mirrored = torch.ones(images.shape[0], dtype=torch.int64, device=images.device)
        return (self.network(images) + self.network(images.flip(-1), mirrored)) / 2


class Classifier:
    """Call it with a path, a PIL image, an array or a tensor, or with many of them."""

    def __init__(self, network: Network, config: dict[str, Any], device: torch.device) -> None:
        keep_freed_memory()
        self.classes: list[str] = config["classes"]
        self.preprocessing: dict[str, Any] = config["preprocessing"]
        self.device = device
        self.model = Views(network.place(device), config["architecture"]["size"], config["views"])
        self.model.eval()
        self.side: int = self.preprocessing["size"]
        self.levels = {kind: tuple(ends) for kind, ends in self.preprocessing["levels"].items()}
        self.batch_size = max(1, _BATCH_PIXELS[device.type] // self.side**2)
        self.exact = False  # Keep to fp32 in large jobs too.
        self._chunk_size = max(1, _CHUNK_PIXELS // self.side**2)
        self._suits_bf16 = (
            isinstance(network.backbone, FastNetwork)
            and device.type == "cpu"
            and has_bf16(device)
            and self._chunk_size >= _LEAST_ROUGH_CHUNK
        )

    @classmethod
    def load(cls, run: Run, device: torch.device, module: nn.Module | None = None) -> "Classifier":
        config = run.config
        if not config["classes"]:
            raise InputError(
                f"'{run}' is a pre-training run. Give it to `neonate train` as --init."
            )
        architecture = Architecture(**config["architecture"])
        if (architecture.model == OWN_MODULE) != (module is not None):
            raise InputError(
                f"'{run}' was trained {'without' if module else 'with'} a module of your own. "
                "In Python, pass model=YourModule() for such runs, and only for those."
            )
        with torch.random.fork_rng(devices=[]):
            network = Network(architecture.build(module), HeadShape(**config["head"]).build())
        try:
            network.load_state_dict(run.weights())
        except RuntimeError as error:
            raise InputError(f"'{run / WEIGHTS}' does not fit the model: {error}") from None
        return cls(network, config, device)

    def __call__(self, images: Any) -> list[Prediction]:
        return self.predict(images)

    def predict(self, images: Any) -> list[Prediction]:
        """One prediction an image, in order. A folder stands for all the images under it."""
        return list(self.stream(images))

    def stream(self, images: Any) -> Iterator[Prediction]:
        for chunk, probabilities in self._chunks(images):
            best = zip(*(each.tolist() for each in probabilities.max(1)), strict=True)
            for name, pixels in chunk:
                if isinstance(pixels, str):
                    yield Prediction(name, error=pixels)
                else:
                    probability, index = next(best)
                    yield Prediction(name, self.classes[index], probability)

    def probabilities(self, images: Any) -> np.ndarray:
        """(images, classes), in the order of `classes`."""
        parts = [torch.empty(0, len(self.classes))]
        for chunk, probabilities in self._chunks(images):
            for name, pixels in chunk:
                if isinstance(pixels, str):
                    raise InputError(f"Cannot read '{name}': {pixels}.")
            parts.append(probabilities)
        return torch.cat(parts).numpy()

    def on_decoded(self, images: Images) -> np.ndarray:
        """`probabilities`, for images from the cache."""
        starts = range(0, len(images), self._chunk_size)
        chunks = (images.read(slice(start, start + self._chunk_size)) for start in starts)
        return torch.cat([self._on_pixels(chunk, len(images)) for chunk in chunks]).numpy()

    def _on_pixels(self, chunk: np.ndarray, job_size: int) -> Tensor:
        pixels = torch.from_numpy(chunk)
        if self.exact or not self._suits_bf16 or job_size < self._chunk_size:
            return self._scores(pixels, "fp32").softmax(1)
        rough = self._scores(pixels, "bf16")
        scores = with_close_calls_checked(rough, lambda rows: self._scores(pixels[rows], "fp32"))
        return scores.softmax(1)

    def _scores(self, pixels: Tensor, precision: str) -> Tensor:
        # Convolutions by spectra, which only bf16 has, are faster in larger batches.
        batches = pixels.split(self.batch_size * (4 if precision == "bf16" else 1))
        with torch.no_grad(), full_precision(), autocast(self.device, precision):
            return torch.cat([self.model(as_batch(each.to(self.device))) for each in batches]).cpu()

    def _chunks(self, images: Any) -> Iterator[tuple[list[tuple[str, Any]], Tensor]]:
        """Names with pixels or an error, and the probabilities of those that have pixels."""

        def read(numbered: tuple[int, Any]) -> tuple[str, np.ndarray | str]:
            number, source = numbered
            name = str(source) if isinstance(source, str | PathLike) else f"[{number}]"
            try:
                return name, decode(source, self.side, self.levels, hashed=False).pixels
            except UnreadableError as error:
                return name, str(error)

        def decoded() -> Iterator[tuple[str, np.ndarray | str]]:
            sources = enumerate(_each_image(images))
            while some := list(islice(sources, min(_MOST_UNDECODED, self._chunk_size))):
                # Decoding and the network take turns, each on all the cores.
                yield from list(in_parallel(read, some))

        pending, count = decoded(), 0
        while chunk := list(islice(pending, self._chunk_size)):
            count += len(chunk)
            good = [pixels for _, pixels in chunk if not isinstance(pixels, str)]
            yield chunk, self._on_pixels(np.stack(good), count) if good else torch.empty(0, 1)


def _each_image(images: Any) -> Iterator[Any]:
    if isinstance(images, str | PathLike) and Path(images).is_dir():
        yield from list(find_images(Path(images))) or [Path(images)]  # An empty one is reported.
    elif isinstance(images, np.ndarray | Tensor):
        is_grey_batch = images.ndim == 3 and min(images.shape[0], images.shape[2]) > 4
        yield from images if images.ndim == 4 or is_grey_batch else [images]
    elif isinstance(images, Iterable) and not isinstance(images, str | bytes):
        for each in images:
            yield from _each_image(each)
    else:
        yield images
