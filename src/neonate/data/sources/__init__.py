"""From whatever the user calls DATA to a list of labelled items.

Prediction imports this package too, so heavy libraries are imported only where they are used.
"""

from neonate.data.sources.dispatch import list_data, list_other_data
from neonate.data.sources.named import NAMED
from neonate.data.sources.source import Data
from neonate.data.sources.text import read_class_names
from neonate.data.sources.tree import find_images, images_in, is_collection, is_image_name

__all__ = [
    "NAMED",
    "Data",
    "find_images",
    "images_in",
    "is_collection",
    "is_image_name",
    "list_data",
    "list_other_data",
    "read_class_names",
]
