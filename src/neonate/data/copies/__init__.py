"""Finding near-copies: pictures that were resaved, resized, retouched, flipped or trimmed."""

from neonate.data.copies.pairs import copy_pairs
from neonate.data.copies.signatures import SIGNATURE_BYTES, signature

__all__ = ["SIGNATURE_BYTES", "copy_pairs", "signature"]
