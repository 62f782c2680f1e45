"""A classifier as one ONNX file."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import nn

from neonate.errors import missing_extra
from neonate.files import write_bytes
from neonate.runs.classifier import Classifier


def export_onnx(classifier: Classifier, path: Path) -> None:
    if not (find_spec("onnx") and find_spec("onnxscript")):
        raise missing_extra("ONNX export", "onnx")
    model = nn.Sequential(classifier.model, nn.Softmax(1)).eval()
    model.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    classifier.model.network.backbone.memory_format = torch.contiguous_format
    side = classifier.side
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # About torch's own internals.
        program = torch.onnx.export(
            model,
            (torch.zeros(2, 3, side, side),),
            input_names=["images"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    for node in proto.graph.node:  # The exporter notes source paths on this machine.
        del node.metadata_props[:]
    metadata = {
        "classes": json.dumps(classifier.classes),
        "preprocessing": json.dumps(classifier.preprocessing),
        "input": f"float32 (batch, 3, {side}, {side}), RGB from 0 to 1; normalised inside",
    }
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)
    write_bytes(path, proto.SerializeToString())
