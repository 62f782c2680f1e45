"""A short description of each image, taken from early feature maps as a backbone runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from torch import Tensor, nn

from neonate.models.backbone import Backbone

_MOST_CHANNELS, _MOST_FEATURES = 128, 384


@contextmanager
def describing(backbone: Backbone, *also: nn.Module) -> Iterator[list[Tensor]]:
    """Yield a list that gets the parts of a description as the backbone runs."""
    parts: list[Tensor] = []

    def note(layer: nn.Module, inputs: object, output: Tensor) -> None:
        if output.ndim == 2:
            parts.append(output[:, :_MOST_FEATURES].float().clone())
            return
        # Channels last, as a sum over the pixels is many times faster so.
        values = output[:, :_MOST_CHANNELS].movedim(1, -1).flatten(1, -2).float()
        mean = values.mean(1, keepdim=True)
        spread = (values - mean).square().mean(1).sqrt()
        parts.extend([mean[:, 0], (spread + 0.01).log()])

    with ExitStack() as hooks:
        for layer in (*backbone.describing_layers(), *also):
            hooks.enter_context(layer.register_forward_hook(note))
        yield parts
