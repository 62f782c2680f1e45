"""timm's architectures as backbones, with small-image forms and growth for the papers."""

import re
from typing import Any

import timm
from timm.models import VGG, DenseNet, ResNet, vgg
from torch import Tensor, nn

from neonate.development.growth import FadeIn, children_with_parameters
from neonate.errors import InputError, suggest
from neonate.models.backbone import Backbone, Normalize, widened
from neonate.spec import ImageSpec


class TimmBackbone(Backbone):
    recordable = False  # Replaying a ResNet-18 now and then ended in a CUDA launch failure.

    def __init__(
        self, name: str, spec: ImageSpec, width: float, form: str, pretrained: bool
    ) -> None:
        super().__init__()
        self.model = model = _create(name, spec, width, pretrained)
        config = getattr(model, "pretrained_cfg", None)
        self.normalize = Normalize(config["mean"], config["std"]) if config else Normalize()
        if form == "small":
            _make_small(model, name)
        if isinstance(model, ResNet):
            # A block that keeps its input's shape can fade in on the skip path.
            for layer in (getattr(model, f"layer{number}") for number in (1, 2, 3, 4)):
                for index, block in enumerate(layer):
                    if block.downsample is None:
                        layer[index] = FadeIn(block)

    def maps(self, images: Tensor) -> Tensor:
        maps = self.model.forward_features(self.normalize(images))
        if maps.ndim != 4:
            return super().maps(images)
        return maps.movedim(-1, 1) if getattr(self.model, "output_fmt", "") == "NHWC" else maps

    def forward(self, images: Tensor) -> Tensor:
        return self.model(self.normalize(images))

    def blocks(self) -> list[nn.Module]:
        children = children_with_parameters(self.model)
        if isinstance(self.model, ResNet):
            return [nn.ModuleList(children[:2]), *children[2:]]
        return [
            block
            for child in children
            for block in (
                children_with_parameters(child) if isinstance(child, nn.Sequential) else [child]
            )
        ]


def fixed_side(name: str, wanted: int = 0) -> int | None:
    """The one input size of a model such as a vision transformer.

    One without windows can be built for any number of patches, and gets the nearest to `wanted`.
    """
    if not ((config := _config(name)) and config.fixed_input_size):
        return None
    if wanted and (patch := re.search(r"patch(\d+)", name)) and "window" not in name:
        return int(patch[1]) * max(7, round(wanted / int(patch[1])))
    return config.input_size[-1]


def tag_and_licence(name: str) -> tuple[str, str]:
    """The model's name with the tag of its weights, and their licence as timm gives it."""
    if not ((config := _config(name)) and config.has_weights):
        raise InputError(
            f"timm has no weights for '{name}'. {suggest(name, timm.list_pretrained())}"
        )
    architecture = name.partition(".")[0]
    return (
        f"{architecture}.{config.tag}" if config.tag else architecture,
        config.license or "not stated",
    )


def _config(name: str) -> Any:
    if not timm.is_model(name):
        known = ["fast", "growing-vgg", "dpt", *timm.list_models()]
        raise InputError(f"There is no model '{name}'. {suggest(name, known)}")
    try:
        return timm.get_pretrained_cfg(name)
    except RuntimeError:
        hint = suggest(name, timm.list_pretrained())
        raise InputError(f"timm has no weights tagged '{name}'. {hint}") from None


def _create(name: str, spec: ImageSpec, width: float, pretrained: bool) -> Any:
    options: dict[str, Any] = {"img_size": tuple(spec.size)} if fixed_side(name) else {}
    options["in_chans"] = spec.channels
    if width != 1:
        if name in ("resnet18", "resnet34", "resnet50"):
            options["channels"] = tuple(widened(each, width) for each in (64, 128, 256, 512))
        elif name == "densenet121":
            options["growth_rate"] = widened(32, width)
        elif name == "vgg13_bn":
            layers = [
                each if each == "M" else widened(int(each), width) for each in vgg.cfgs["vgg13"]
            ]
            return VGG(layers, num_classes=0, mlp_ratio=width, norm_layer=nn.BatchNorm2d, **options)
        else:
            raise InputError(f"network.width cannot be applied to '{name}'. Leave it at 1.")
    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
    except Exception as error:  # The hub's client raises kinds of its own.
        if not pretrained:
            raise
        raise InputError(f"Could not get the weights for '{name}': {error}") from error


def _make_small(model: Any, name: str) -> None:
    """Keep the resolution that a 32 px image cannot spare."""

    def stem(old: Any) -> Any:
        return nn.Conv2d(old.in_channels, old.out_channels, 3, padding=1, bias=False)

    if isinstance(model, ResNet) and isinstance(model.conv1, nn.Conv2d):
        model.conv1 = stem(model.conv1)
        model.add_module("maxpool", nn.Identity())
    elif isinstance(model, DenseNet) and not hasattr(model.features, "conv1"):
        model.features.conv0, model.features.pool0 = stem(model.features.conv0), nn.Identity()
    elif isinstance(model, VGG):
        model.features[-1] = model.pre_logits = nn.Identity()  # type: ignore[assignment]
    else:
        raise InputError(f"'{name}' has no small form. Set network.form = 'standard'.")
