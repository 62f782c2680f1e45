"""Time and peak memory of one epoch, by the number of images. Linux only."""

import io
import json
import subprocess
import time
from pathlib import Path

import numpy as np
from common import NEONATE, arguments, scratch
from PIL import Image


def write_images(folder, count):
    rng = np.random.default_rng(0)
    for label in range(10):
        (folder / str(label)).mkdir(parents=True)
    for index in range(count):
        small = Image.fromarray(rng.integers(0, 255, (8, 8, 3), np.uint8))
        small.resize((64, 64)).save(buffer := io.BytesIO(), "JPEG")
        (folder / str(index % 10) / f"{index}.jpg").write_bytes(buffer.getvalue())


def peak_megabytes(words):
    """Memory of the process's own, and pages of mapped files, which the system can take back."""
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks = {"RssAnon:": 0, "RssFile:": 0}
    while process.poll() is None:
        for key, *values in map(
            str.split, Path(f"/proc/{process.pid}/status").read_text().splitlines()
        ):
            if key in peaks:
                peaks[key] = max(peaks[key], int(values[0]) // 1024)
        time.sleep(0.05)
    assert process.returncode == 0
    return peaks.values()


for count in arguments(__doc__, data=False, counts=[10_000, 100_000]).counts:
    with scratch() as folder:
        write_images(folder / "data", count)
        words = ["train", folder / "data", "--epochs", "1", "--out", folder / "run"]
        words += ["--set", "network.width=0.25"]  # So that the network does not hide the data.
        own, mapped = peak_megabytes(NEONATE + words)
        summary = json.loads((folder / "run/summary.json").read_text())
        print(
            f"{count} images: {summary['total_seconds']:.0f} s, {summary['train_seconds']:.0f} s "
            f"of them training; {own} MB of its own, {mapped} MB of mapped files",
            flush=True,
        )
