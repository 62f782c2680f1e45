"""A classifier as one ONNX file."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from neonate.errors import missing_extra
from neonate.files import write_bytes
from neonate.runs.classifier import Classifier, preprocessing_of


class _Results(nn.Module):
    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier
        # As submodules, so that their weights are exported.
        self.model, self.familiarity = classifier.model, classifier.familiarity

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.classifier.results(self.classifier.row(images)).values())


def export_onnx(classifier: Classifier, path: Path) -> None:
    if not (find_spec("onnx") and find_spec("onnxscript")):
        raise missing_extra("ONNX export", "onnx")
    model = _Results(classifier).eval()
    model.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    classifier.model.network.backbone.memory_format = torch.contiguous_format
    spec, task = classifier.spec, classifier.task
    shape = spec.channels, spec.height, spec.width
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # About torch's own internals.
        program = torch.onnx.export(
            model,
            (torch.zeros(2, *shape),),
            input_names=["images"],
            output_names=list(classifier.results(torch.zeros(1, task.outputs + 1))),
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    for node in proto.graph.node:  # The exporter notes source paths on this machine.
        del node.metadata_props[:]
    metadata = {
        "task": task.name,
        "classes": json.dumps(classifier.classes),
        "preprocessing": json.dumps(preprocessing_of(spec)),
        "input": "float32 (batch, {}, {}, {}), from 0 to 1; normalised inside".format(*shape),
    }
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_bytes(path, proto.SerializeToString())
