"""What the decoder refuses, and in which words."""

from neonate.spec import Shape

MAX_PIXELS = 250_000_000
MAX_VALUES = 4 * MAX_PIXELS
MAX_BANDS = 32
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"


class UnreadableError(Exception):
    """One image cannot be decoded. The message is the reason."""


def check_size(shape: Shape) -> None:
    pixels = shape.height * shape.width
    if not pixels * shape.channels:
        raise UnreadableError("it has no pixels")
    if pixels > MAX_PIXELS:
        raise UnreadableError(TOO_LARGE)
    if shape.channels > MAX_BANDS:
        raise UnreadableError(
            f"it has {shape.channels} bands or slices, and the limit is {MAX_BANDS} bands; "
            "keep the bands that matter, or save each slice of a stack as an image"
        )
    if pixels * shape.channels > MAX_VALUES:
        raise UnreadableError(
            f"its {shape.channels} bands hold more than the limit of {MAX_VALUES:,} values; "
            "cut it into tiles"
        )


def stack_error(count: int, parts: str) -> UnreadableError:
    return UnreadableError(
        f"it is a stack of {count} {parts}, not one image; save one of them or a projection as "
        "an image, or, if they are bands, save them as channels"
    )
