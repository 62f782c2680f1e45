"""From files to batches: sources, decoding, the cache, splits and augmentation."""
