"""A trained model, ready to label images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from neonate.data import sources
from neonate.data.decoding import UnreadableError, decode, images_in
from neonate.data.images import Images
from neonate.data.parallel import in_parallel
from neonate.devices import autocast, full_precision, has_bf16
from neonate.errors import InputError
from neonate.models.fast import FastNetwork
from neonate.models.heads import HeadShape
from neonate.models.network import OWN_MODULE, Architecture, Network, as_batch
from neonate.plugins import check_trusted
from neonate.runs.run import WEIGHTS, Run
from neonate.runs.screening import with_close_calls_checked
from neonate.runs.views import Views
from neonate.spec import ImageSpec, Size
from neonate.tasks import label_task_named
from neonate.tasks.base import Answer, LabelTask

_BATCH_PIXELS = {"cpu": 2**18, "mps": 2**20, "cuda": 2**21}
_CHUNK_PIXELS = 2**23  # Decoded at a time. A job that fills a chunk is a large one.
_LEAST_ROUGH_CHUNK = 128  # With fewer images, checking a sample in fp32 eats the gain of bf16.
_MOST_UNDECODED = 256  # Each may be an open file or a whole video frame.


@dataclass(frozen=True)
class Prediction:
    """The fields of the run's task, or the reason why the image could not be read."""

    path: str
    label: str | None = None  # For classes.
    probability: float | None = None
    error: str | None = None
    labels: list[str] | None = None  # For tags.
    probabilities: dict[str, float] | None = None
    value: float | None = None  # For a number.
    interval: list[float] | None = None

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


def preprocessing_of(spec: ImageSpec) -> dict[str, Any]:
    """As `config.json` and an ONNX file's metadata give it."""
    rule = "the whole image to width x height, bicubic with antialiasing, no crop"
    return vars(spec) | {"resize": rule} | ({"size": spec.width} if spec.size.is_square else {})


def _spec_in(config: dict[str, Any]) -> ImageSpec:
    return ImageSpec(*(config["preprocessing"][each.name] for each in fields(ImageSpec)))


def _task_in(config: dict[str, Any]) -> LabelTask:
    return label_task_named(config["task"])(config["classes"], **config["task_settings"])


class Classifier:
    """Call it with a path, a PIL image, an array or a tensor, or with many of them."""

    def __init__(self, network: Network, config: dict[str, Any], device: torch.device) -> None:
        self.task, self.spec, self.device = _task_in(config), _spec_in(config), device
        self.classes = self.task.names
        input_size = Size.parse(config["architecture"]["size"])
        self.model = Views(network.place(device), input_size, config["views"]).eval()
        self.batch_size = max(1, _BATCH_PIXELS[device.type] // self.spec.size.area)
        self.exact = False  # Keep to fp32 in large jobs too.
        # An image's bands, and its scores for many classes, take room as more pixels would.
        self._chunk_size = max(1, 3 * _CHUNK_PIXELS // max(self.spec.values, self.task.outputs))
        self._suits_bf16 = (
            isinstance(network.backbone, FastNetwork)
            and self.task.picks_largest
            and device.type == "cpu"
            and has_bf16(device)
            and self._chunk_size >= _LEAST_ROUGH_CHUNK
        )

    @classmethod
    def load(
        cls,
        run: Run,
        device: torch.device,
        module: nn.Module | None = None,
        trust_code: bool = False,
    ) -> "Classifier":
        config = run.config
        if not trust_code:
            check_trusted(
                [config["architecture"]["model"], config["task"]], run, "add --trust-code"
            )
        if config["task_settings"] is None:
            raise InputError(
                f"'{run}' is a pre-training run. Give it to `neonate train` as --init."
            )
        shape = dict(config["architecture"])
        spec = _spec_in(config).at(Size.parse(shape.pop("size")))
        if (shape["model"] == OWN_MODULE) != (module is not None):
            raise InputError(
                f"'{run}' was trained {'without' if module else 'with'} a module of your own. "
                "In Python, pass model=YourModule() for such runs, and only for those."
            )
        with torch.random.fork_rng(devices=[]):
            head = _task_in(config).build_head(HeadShape(**config["head"]))
            network = Network(Architecture(**shape).build(spec, module), head)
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
        for chunk, results in self._chunks(images):
            answers = iter(self.task.answers(results) if results else ())
            for name, pixels in chunk:
                yield Prediction(
                    name, **({"error": pixels} if isinstance(pixels, str) else next(answers))
                )

    def probabilities(self, images: Any) -> np.ndarray:
        """(images, classes or tags), in the order of `classes`."""
        parts = [torch.empty(0, len(self.classes))]
        for chunk, results in self._chunks(images):
            for name, pixels in chunk:
                if isinstance(pixels, str):
                    raise InputError(f"Cannot read '{name}': {pixels}.")
            if "probabilities" not in results:
                raise InputError(f"A run of task '{self.task.name}' gives no probabilities.")
            parts.append(results["probabilities"])
        return torch.cat(parts).numpy()

    def outputs_for(self, images: Images) -> Iterator[Tensor]:
        """The network's outputs for images from the cache, a chunk at a time."""
        for start in range(0, len(images), self._chunk_size):
            yield self._outputs(images.read(slice(start, start + self._chunk_size)), len(images))

    def answers_for(self, images: Images) -> list[Answer]:
        results = map(self.task.results, self.outputs_for(images))
        return [answer for each in results for answer in self.task.answers(each)]

    def _outputs(self, chunk: np.ndarray, job_size: int) -> Tensor:
        pixels = torch.from_numpy(chunk)
        if self.exact or not self._suits_bf16 or job_size < self._chunk_size:
            return self._forward(pixels, "fp32")
        rough = self._forward(pixels, "bf16")
        return with_close_calls_checked(rough, lambda rows: self._forward(pixels[rows], "fp32"))

    def _forward(self, pixels: Tensor, precision: str) -> Tensor:
        # Convolutions by spectra, which only bf16 has, are faster in larger batches.
        batches = pixels.split(self.batch_size * (4 if precision == "bf16" else 1))
        with torch.no_grad(), full_precision(self.device), autocast(self.device, precision):
            return torch.cat([self.model(as_batch(each.to(self.device))) for each in batches]).cpu()

    def _chunks(self, images: Any) -> Iterator[tuple[list[tuple[str, Any]], dict[str, Tensor]]]:
        """Names with pixels or an error, and the results of those that have pixels."""

        def read(numbered: tuple[int, tuple[str, Any]]) -> tuple[str, np.ndarray | str]:
            number, (name, source) = numbered
            name = name or f"[{number}]"
            try:
                return name, decode(source, self.spec).pixels
            except UnreadableError as error:
                return name, str(error)

        def decoded() -> Iterator[tuple[str, np.ndarray | str]]:
            numbered = enumerate(_each_image(images, self.spec))
            while some := list(islice(numbered, min(_MOST_UNDECODED, self._chunk_size))):
                # Decoding and the network take turns, each on all the cores.
                yield from list(in_parallel(read, some))

        pending, count = decoded(), 0
        while chunk := list(islice(pending, self._chunk_size)):
            count += len(chunk)
            good = [pixels for _, pixels in chunk if not isinstance(pixels, str)]
            yield chunk, self.task.results(self._outputs(np.stack(good), count)) if good else {}


def _each_image(images: Any, spec: ImageSpec) -> Iterator[tuple[str, Any]]:
    """Each image, with its path if it has one."""
    if isinstance(images, str | PathLike):
        path = Path(images)
        found = sources.images_in(path) if sources.is_collection(path) else []
        yield from found or [(str(images), path)]  # An empty folder is reported.
    elif isinstance(images, np.ndarray | Tensor):
        yield from (("", each) for each in images_in(images, spec))
    elif isinstance(images, Iterable) and not isinstance(images, bytes):
        for each in images:
            yield from _each_image(each, spec)
    else:
        yield "", images
