"""Near-copies: the share of planted ones found, the look-alikes joined, and the CPU time."""

import io
import tracemalloc
from collections import Counter
from itertools import chain
from time import process_time

import numpy as np
from common import arguments
from PIL import Image, ImageDraw, ImageEnhance
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_digits

from neonate.data.copies import copy_pairs, signature

# Each set's folder, and the files to copy: none that the limits were tuned on.
SETS = {
    "cifar10": "test/*/*",
    "eurosat": "test/*/*",
    "blood": "test/*/*",
    "imagenette": "val/*/*",
    "coffee": None,  # Every second file.
}
CASES = ["near-copies", "small-defect", "wrapper-folder", "metadata-csv", "tags"]


def files(folder, pattern="**/*"):
    suffixes = (".jpg", ".jpeg", ".png", ".webp")
    return sorted(path for path in folder.glob(pattern) if path.suffix.lower() in suffixes)


def opened(file):
    with Image.open(file) as picture:
        picture.draft(None, (375, 375))  # As the decoder does.
        return picture.convert("RGB")


def saved(picture, quality, kind="JPEG"):
    picture.save(file := io.BytesIO(), kind, quality=int(quality))
    return opened(file)


def resaved(picture, rng):
    return saved(picture, rng.integers(50, 96))


def resized(picture, rng):
    scales = 2 ** rng.uniform(-1, 1, rng.choice([1, 2]))  # Two scales squeeze it.
    method = Image.Resampling[rng.choice(["BILINEAR", "BICUBIC", "LANCZOS"])]
    return picture.resize(tuple(np.round(picture.size * scales).astype(int)), method)


def retoned(picture, rng):
    factor, kind = rng.uniform(0.7, 1.3), rng.integers(3)
    if kind == 2:
        return picture.point([round(255 * (level / 255) ** factor) for level in range(256)] * 3)
    return (ImageEnhance.Brightness, ImageEnhance.Contrast)[kind](picture).enhance(factor)


def flipped(picture, rng):
    return picture.transpose(Image.Transpose(rng.integers(7)))


def cropped(picture, rng, least=0.0, most=0.05):
    left, top, right, bottom = np.round(rng.uniform(least, most, 4) * (picture.size * 2))
    part = picture.crop((left, top, picture.width - right, picture.height - bottom))
    return part.resize(picture.size) if rng.random() < 0.5 else part


def all_five(picture, rng):
    for change in (cropped, flipped, retoned, resized, resaved):
        picture = change(picture, rng)
    return picture


CHANGES = {each.__name__: each for each in (resaved, resized, retoned, flipped, cropped, all_five)}
HARDER = {
    "WebP 50": lambda picture, rng: saved(picture, 50, "WEBP"),
    "1.5x as bright": lambda picture, rng: ImageEnhance.Brightness(picture).enhance(1.5),
    "nearest x0.75": lambda picture, rng: picture.resize(
        (picture.width * 3 // 4, picture.height * 3 // 4), Image.Resampling.NEAREST
    ),
    "cropped 5-10%": lambda picture, rng: cropped(picture, rng, 0.05, 0.1),
    "turned 5 degrees": lambda picture, rng: picture.rotate(5, Image.Resampling.BILINEAR),
}


def signed(pictures):
    return np.array([signature(picture) for picture in pictures])


def families(signatures):
    pairs = copy_pairs(signatures)
    graph = coo_array((np.ones(len(pairs)), pairs.T), (len(signatures),) * 2)
    return pairs, connected_components(graph, directed=False)[1]


def joined(family):
    sizes = np.bincount(family)
    count = (sizes[family] > 1).sum()
    return (
        f"{count} of {len(family)} joined ({count / len(family):.2%}), "
        f"in {len(sizes.nonzero()[0])} families; the largest has {sizes.max()}"
    )


def plant(name, paths, originals, sources, changes, rng):
    """One copy of each source, so that none is found through another copy."""
    kinds = np.resize(list(changes), len(sources))
    planned = zip(sources, kinds, strict=True)
    copies = signed(changes[kind](opened(paths[at]), rng) for at, kind in planned)
    pairs, family = families(np.vstack([originals, copies]))
    found = family[sources] == family[len(originals) :]
    shares = ", ".join(f"{kind} {found[kinds == kind].mean():.1%}" for kind in changes)
    source = np.append(np.arange(len(originals)), sources)
    others = {(min(pair), max(pair)) for pair in source[pairs].tolist() if pair[0] != pair[1]}
    across = sum(paths[one].parent.name != paths[other].parent.name for one, other in others)
    missed = Counter(paths[at].parent.name for at in sources[~found])
    print(f"{name}: {shares}\n  missed most: {missed.most_common(3)} of {missed.total()}")
    print(f"  {len(others)} other pairs, {across} across classes;", joined(family[: len(paths)]))


def many_forms(name, pictures, changes, rng, forms=20):
    made = signed(rng.choice(changes)(picture, rng) for picture in pictures for _ in range(forms))
    rows = families(made)[1].reshape(-1, forms)
    largest = np.array([np.bincount(row).max() for row in rows])
    print(
        f"{name}, {forms} forms of {len(rows)}: {largest.mean() / forms:.1%} with their family, "
        f"{(largest == forms).mean():.0%} of families whole"
    )


def shared_sets(data, each, rng):
    for name, pattern in SETS.items():
        paths = files(data / name)
        fresh = set(files(data / name, pattern) if pattern else paths[1::2])
        order = rng.permutation([at for at, path in enumerate(paths) if path in fresh])
        originals = signed(map(opened, paths))
        for changes, count in ((CHANGES, each), (HARDER, each // 2)):
            plant(name, paths, originals, order[: count * len(changes)], changes, rng)
        pictures = [opened(paths[at]) for at in order[:50]]
        many_forms(f"  {name}, all five", pictures, [all_five], rng)
        many_forms(f"  {name}, one change", pictures, list(CHANGES.values()), rng)


def large_jpegs(data, rng):
    photos = [opened(path).resize((3200, 1800)) for path in files(data / "biped/edges/imgs")[:12]]

    def resaved_after(change):
        return lambda picture, rng: resaved(change(picture, rng), rng)

    changes = [resaved, *map(resaved_after, (resized, retoned, flipped, cropped)), all_five]
    many_forms("6-megapixel JPEGs", photos, changes, rng, forms=8)
    many_forms("6-megapixel JPEGs, only resaved", photos, [resaved], rng, forms=8)


def frames(part, count, noise, jitter, rng):
    """A fixed camera: new light, new sensor noise and a speck in each frame."""
    for _ in range(count):
        top, left = rng.integers(jitter + 1, size=2)
        frame = np.asarray(part)[top : top + 256, left : left + 256] * rng.uniform(0.9, 1.1)
        top, left = rng.integers(60, 190, 2)
        frame[top : top + 3, left : left + 3] -= 40
        frame += rng.normal(0, noise, frame.shape)
        yield saved(Image.fromarray(frame.clip(0, 255).astype(np.uint8)), 90)


def look_alikes(data, rng):
    sets = {case: map(opened, files(data / "cases" / case)) for case in CASES}
    digits = [Image.fromarray((each * 15).astype(np.uint8)) for each in load_digits().images]
    sets["digits"] = digits
    sets["digits at 32 px"] = [each.resize((32, 32)) for each in digits]
    sets["200 digits at 32 px"] = sets["digits at 32 px"][:200]
    sets["noise"] = map(Image.fromarray, rng.integers(0, 160, (1000, 24, 24, 3), np.uint8))
    washer = Image.new("L", (264, 264), 60)
    ImageDraw.Draw(washer).ellipse((40, 40, 215, 215), 110, outline=170, width=50)
    street = opened(files(data / "biped/edges/imgs")[0]).convert("L").resize((264, 264))
    for name, part in (("washer", washer), ("street", street)):
        for count in (4, 10, 60, 1000):
            for noise, jitter in ((3, 0), (3, 6), (1, 0)):
                key = f"{count} frames of a {name}, noise {noise}, jitter {jitter} px"
                sets[key] = frames(part, count, noise, jitter, rng)
    for name, pictures in sets.items():
        print(f"{name}: {joined(families(signed(pictures))[1])}")
    paths = files(data / "cases/small-defect")
    plant("small-defect", paths, signed(map(opened, paths)), np.arange(len(paths)), CHANGES, rng)
    for name, part in (("washer", washer), ("street", street)):
        pictures = list(frames(part, 120, 3, 0, rng))
        for kind in ("resaved", "flipped", "cropped"):
            copies = [CHANGES[kind](picture, rng) for picture in pictures[:40]]
            family = families(signed(pictures + copies))[1]
            print(f"{name} frames, {kind}: {(family[:40] == family[-40:]).mean():.0%} found")


def scaling(data, counts, rng):
    """64 px mosaics of four CIFAR-10 images, with a copy (all five changes) of 500 of them."""
    tiles = np.array([opened(path) for path in files(data / "cifar10/test")])

    def mosaic(four):
        return Image.fromarray(np.vstack([np.hstack(row) for row in tiles[four]]))

    for count in counts:
        fours = rng.integers(len(tiles), size=(count - 500, 2, 2))
        signatures, signing = [], 0.0
        for picture in chain(map(mosaic, fours), (all_five(mosaic(f), rng) for f in fours[:500])):
            started = process_time()
            signatures.append(signature(picture))
            signing += process_time() - started
        signatures = np.array(signatures)
        started = process_time()
        family = families(signatures)[1]
        searching = process_time() - started
        tracemalloc.start()  # Apart, as tracing slows the search.
        copy_pairs(signatures)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{count} images: signatures {signing:.1f} s, search {searching:.1f} s and "
            f"{megabytes:.0f} MB; {(family[:500] == family[-500:]).mean():.1%} found"
        )


if __name__ == "__main__":
    options = arguments(
        __doc__,
        parts=["sets", "large", "look-alikes", "scale"],
        each=140,
        counts=[5_000, 20_000, 60_000, 200_000],
    )
    parts = {
        "sets": lambda rng: shared_sets(options.data, options.each, rng),
        "large": lambda rng: large_jpegs(options.data, rng),
        "look-alikes": lambda rng: look_alikes(options.data, rng),
        "scale": lambda rng: scaling(options.data, options.counts, rng),
    }
    for name in options.parts:
        parts[name](np.random.default_rng(10))
