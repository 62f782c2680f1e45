import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from helpers import QUICK
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

import neonate
from neonate.data.decoding import ImageSpec, UnreadableError, decode

SPEC = ImageSpec(3, 8, 8)
HOUNSFIELD = {"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": 0}


def scan(name, values, photometric="MONOCHROME2", bits=12, codec=None, **tags):
    data = Dataset()
    data.set_pixel_data(values, photometric, bits)
    data.update({"SOPClassUID": uid.SecondaryCaptureImageStorage, "Modality": "CR", **tags})
    if codec:
        data.file_meta.TransferSyntaxUID, encode = codec
        data.PixelData = encapsulate([bytes(encode(values))])
    data.save_as(name, enforce_file_format=True)
    return name


@pytest.fixture
def grey(picture):
    return picture[..., 0].astype(np.uint16)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_monochrome1_and_any_depth_share_one_scale(bits, grey, seen, fitted):
    def stored(bits):
        return (grey / 255 * (2**bits - 1)).round().astype(np.uint16)

    grey[:] = grey // 2 + 20  # Off centre, so that inverting about its own range would show.
    plain = scan("a.dcm", stored(12))
    inverted = scan("b.dcm", 2**bits - 1 - stored(bits), "MONOCHROME1", bits)
    levels = fitted(plain, inverted)
    assert np.ptp(seen(plain, levels)) >= 254
    assert np.abs(seen(inverted, levels) - seen(plain, levels)).max() <= 1
    assert np.array_equal(seen(inverted)[..., 0], grey)


def test_ct_values_are_rescaled_whatever_their_storage(grey, seen, fitted):
    units = grey.astype(np.int16) * 4 - 1000
    offset = {**HOUNSFIELD, "RescaleSlope": 2, "RescaleIntercept": -1024}
    files = [
        scan("a.dcm", units, bits=16, **HOUNSFIELD),
        scan("b.dcm", ((units + 1024) // 2).astype(np.uint16), **offset),
        scan("c.dcm", -1 - units, "MONOCHROME1", **HOUNSFIELD),
    ]
    assert fitted(*files) == {"integer": [-1000, 20]}
    for name in files:
        assert np.array_equal(seen(name, fitted(*files))[..., 0], grey)
    with pytest.raises(UnreadableError, match="what is white"):
        seen(files[0])


def test_padding_is_black_and_sets_no_scale(grey, seen, fitted):
    units = grey.astype(np.int16)
    units[:, :5], grey[:, :5] = -2000, 0
    name = scan("a.dcm", units, bits=16, PixelPaddingValue=-2000, **HOUNSFIELD)
    assert np.array_equal(seen(name, fitted(name))[..., 0], grey)


def test_colour_and_palette(picture, grey, seen):
    assert np.array_equal(seen(scan("a.dcm", picture, "RGB", 8)), picture)
    ramp, tags = np.arange(256, dtype="<u2") * 257, {}
    for colour, table in (("Red", ramp), ("Green", ~ramp), ("Blue", ramp * 0)):
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tags[f"{colour}PaletteColorLookupTableData"] = table.tobytes()
    name = scan("b.dcm", grey.astype(np.uint8), "PALETTE COLOR", 8, **tags)
    assert np.array_equal(seen(name), np.dstack([grey, 255 - grey, grey * 0]))


@pytest.mark.parametrize(
    "codec",
    [
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEGLosslessSV1, imagecodecs.ljpeg_encode),
        (uid.JPEG2000Lossless, lambda values: imagecodecs.jpeg2k_encode(values, codecformat="j2k")),
    ],
)
def test_compressed_pixels(codec, grey, seen):
    assert np.array_equal(seen(scan("a.dcm", grey * 257, bits=16, codec=codec))[..., 0], grey)


def test_a_file_is_known_by_its_mark_or_its_extension(grey, seen):
    content = Path(scan("IM0001", grey)).read_bytes()
    Path("no-preamble.dcm").write_bytes(content[132:])
    assert np.array_equal(seen("IM0001"), seen("no-preamble.dcm"))


def test_the_patient_is_a_digest(grey):
    ids = ["Smith-17", "Smith-17", "Smith-170", ""]
    first, same, other, blank = (
        decode(scan("a.dcm", grey, PatientID=each), SPEC, identify=True).patient for each in ids
    )
    assert first == same != other and "Smith" not in first and blank == ""


def test_frames_are_a_stack(grey):
    with pytest.raises(UnreadableError, match="stack of 5 frames"):
        decode(scan("a.dcm", np.stack([grey] * 5)), SPEC)


def test_a_damaged_file_gives_no_details(grey):
    path = Path(scan("a.dcm", grey, PatientName="Smith"))
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(UnreadableError, match=r"^its DICOM data is damaged or truncated$"):
        decode(path, SPEC)


def test_the_missing_extra_is_named(grey, monkeypatch):
    name = scan("a.dcm", grey)
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(UnreadableError, match=r"\[dicom\]"):
        decode(name, SPEC)


def test_patients_stay_on_one_side_beside_other_groups_and_out_of_the_run():
    rng, rows = np.random.default_rng(0), ["path,label,batch"]
    for index in range(40):
        values = rng.integers(0, 4000, (16, 16), np.uint16)
        scan(f"{index}.dcm", values, PatientID=f"MRN{index // 4}", PatientName="Private^Name")
        rows.append(f"{index}.dcm,{'ab'[index % 2]},MRN-{index // 2}")
    Path("labels.csv").write_text("\n".join(rows))
    run = neonate.train(
        "labels.csv", epochs=1, settings=QUICK, out="../" + Path.cwd().name + "-run"
    )
    kept, held = (
        {int(row["path"][:-4]) // 4 for row in run.table("images.csv") if row["split"] == x}
        for x in ("train", "eval")
    )
    assert held and not kept & held
    content = b"".join(path.read_bytes() for path in run.folder.iterdir() if path.suffix != ".html")
    assert b"MRN-" not in content and b"MRN1" not in content and b"Private" not in content
