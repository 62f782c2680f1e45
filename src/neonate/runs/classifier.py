"""A trained model, ready to label images."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.data.images import Images
from neonate.devices import autocast, full_precision, has_bf16
from neonate.errors import InputError
from neonate.models.fast import FastNetwork
from neonate.models.folded import folded
from neonate.models.heads import HeadShape
from neonate.models.network import OWN_MODULE, Architecture, Network, as_batch
from neonate.plugins import check_trusted
from neonate.runs.familiarity import Familiarity
from neonate.runs.reading import Chunk, chunks_of
from neonate.runs.run import FAMILIARITY, WEIGHTS, Run
from neonate.runs.screening import with_close_calls_checked
from neonate.runs.views import Views
from neonate.spec import ImageSpec, Size
from neonate.tasks import label_task_named
from neonate.tasks.base import Answer, LabelTask

_BATCH_PIXELS = {"cpu": 2**18, "mps": 2**20, "cuda": 2**21}
_CHUNK_PIXELS = 2**23  # Decoded at a time. A job that fills a chunk is a large one.
_LEAST_ROUGH_CHUNK = 128  # With fewer images, checking a sample in fp32 eats the gain of bf16.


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
    familiar: bool | None = None  # Whether it is like the training images. Format 1 cannot tell.
    top: list[dict[str, Any]] | None = None  # The likeliest classes, if they were asked for.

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
        self.familiarity: Familiarity | None = None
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
    ) -> Classifier:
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
        classifier = cls(network, config, device)
        if run.has(FAMILIARITY):
            classifier.familiarity = Familiarity(**run.weights(FAMILIARITY)).to(device)
        return classifier

    def __call__(self, images: Any, top: int | None = None) -> list[Prediction]:
        return self.predict(images, top)

    def predict(self, images: Any, top: int | None = None) -> list[Prediction]:
        """One prediction an image, in order. A folder stands for all the images under it."""
        return list(self.stream(images, top))

    def stream(self, images: Any, top: int | None = None) -> Iterator[Prediction]:
        if top is not None and (top < 1 or not self.task.picks_largest):
            raise InputError("--top is a count from 1, for a run that names one class an image.")
        count = 0
        for chunk in self.chunks(images):
            count += len(chunk.names)
            answers = iter(self.answers(chunk.pixels, count, top) if len(chunk.pixels) else ())
            for name, error in zip(chunk.names, chunk.errors, strict=True):
                yield Prediction(name, error=error) if error else Prediction(name, **next(answers))

    def probabilities(self, images: Any) -> np.ndarray:
        """(images, classes or tags), in the order of `classes`."""
        results = self.task.results(self._decoded_rows(images)[:, :-1])
        if "probabilities" not in results:
            raise InputError(f"A run of task '{self.task.name}' gives no probabilities.")
        return results["probabilities"].numpy()

    def strangeness(self, images: Any) -> np.ndarray:
        """A number an image. Up to 1 it is `familiar`."""
        if self.familiarity is None:
            raise InputError("This run was saved without a record of what is familiar.")
        return self._decoded_rows(images)[:, -1].numpy()

    def chunks(self, images: Any) -> Iterator[Chunk]:
        return chunks_of(images, self.spec, self._chunk_size)

    def answers(
        self, pixels: np.ndarray, job_size: int = 0, top: int | None = None
    ) -> list[Answer]:
        """For decoded images, which are some of `job_size`."""
        return self.answers_in(self._rows(pixels, job_size), top)

    def answers_in(self, rows: Tensor, top: int | None = None) -> list[Answer]:
        results = self.results(rows)
        answers = self.task.answers(results)
        for answer, familiar in zip(answers, results.get("familiar", ()), strict=False):
            answer["familiar"] = bool(familiar)
        if top:
            shares, indices = results["probabilities"].topk(min(top, len(self.classes)))
            for answer, *best in zip(answers, indices.tolist(), shares.tolist(), strict=True):
                ranked = zip(*best, strict=True)
                answer["top"] = [{"label": self.classes[n], "probability": x} for n, x in ranked]
        return answers

    def answers_for(self, images: Images) -> list[Answer]:
        """For images from the cache, as are the next three."""
        return [each for part in self._parts(images) for each in self.answers(part, len(images))]

    def rows_for(self, images: Images) -> Tensor:
        return torch.cat([self._rows(part, len(images)) for part in self._parts(images)])

    def outputs_for(self, images: Images) -> Tensor:
        return self.rows_for(images)[:, :-1]

    def applied_to(self, images: Images, function: Callable[[Tensor], Tensor]) -> Tensor:
        return torch.cat([self.applied(part, function) for part in self._parts(images)])

    def applied(
        self, pixels: np.ndarray, function: Callable[[Tensor], Tensor], precision: str = "fp32"
    ) -> Tensor:
        """A function of float batches, over decoded images."""
        # Convolutions by spectra, which only bf16 has, want more images. Beyond this many, glibc's
        # usual settings give each batch's memory back to the kernel, which is slow.
        count = round(self.batch_size * (1.4 if precision == "bf16" else 1))
        batches = torch.from_numpy(pixels).split(count)
        with torch.no_grad(), full_precision(self.device), autocast(self.device, precision):
            return torch.cat([function(as_batch(each.to(self.device))) for each in batches]).cpu()

    def row(self, images: Tensor, model: Views | None = None) -> Tensor:
        """For each image of a float batch, the network's outputs and then its strangeness."""
        model = model or self.model
        if self.familiarity is None:
            return F.pad(model(images), (0, 1))
        outputs, descriptions = model.described(images)
        return torch.cat([outputs, self.familiarity(descriptions)[:, None]], 1)

    def results(self, rows: Tensor) -> dict[str, Tensor]:
        """What the model gives, by name. An ONNX file gives the same."""
        flags = {} if self.familiarity is None else {"familiar": rows[:, -1] <= 1}
        return self.task.results(rows[:, :-1]) | flags

    @cached_property
    def _folded(self) -> Views:
        return folded(self.model)

    def _parts(self, images: Images) -> Iterator[np.ndarray]:
        for start in range(0, len(images), self._chunk_size):
            yield images.read(slice(start, start + self._chunk_size))

    def _decoded_rows(self, images: Any) -> Tensor:
        parts = [torch.empty(0, self.task.outputs + 1)]
        for chunk in self.chunks(images):
            parts.append(self._rows(chunk.whole(), sum(map(len, parts)) + len(chunk.names)))
        return torch.cat(parts)

    def _rows(self, pixels: np.ndarray, job_size: int) -> Tensor:
        if self.exact or not self._suits_bf16 or job_size < self._chunk_size:
            return self.applied(pixels, self.row)
        rough = self.applied(pixels, partial(self.row, model=self._folded), "bf16")
        return with_close_calls_checked(
            rough, lambda rows: self.applied(pixels[rows.numpy()], self.row)
        )
