"""DICOM scans, through pydicom. Nothing about the patient leaves here but the id, for a digest."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from neonate.data.decoding.limits import UnreadableError, stack_error
from neonate.data.decoding.raster import Opened, Raster
from neonate.errors import missing_extra
from neonate.spec import ImageSpec, Shape

# Their values are measurements, which mean the same at any depth. Any other modality fills the
# depth of its detector, so that 10-bit and 14-bit X-rays must be brought to a common white.
_MEASURING = ("CT", "MR", "NM", "PT", "RTDOSE")
_COMMON_WHITE = 4095


def open_dicom(stream: BinaryIO) -> Opened:
    try:
        from pydicom import dcmread
    except ImportError:
        raise missing_extra("DICOM", "dicom") from None

    with _without_details():
        header = dcmread(stream, stop_before_pixels=True, force=True)
        if "Rows" not in header:
            raise UnreadableError("it holds no DICOM image")
        if (frames := int(header.get("NumberOfFrames") or 1)) > 1:
            raise stack_error(frames, "frames")
        if header.get("SamplesPerPixel", 1) not in (1, 3):
            raise UnreadableError("its DICOM image is neither grey nor colour")
        shape = Shape(int(header.Rows), int(header.Columns))
        # As bytes: pydicom quotes a value in its warnings when it converts one.
        patient_id = getattr(header.get_item("PatientID"), "value", None) or b""

    def read(spec: ImageSpec) -> Raster:
        stream.seek(0)
        with _without_details():
            scan = dcmread(stream, force=True)
            stored = _stored_values(scan).reshape(shape.height, shape.width, -1)
            is_grey = stored.shape[2] == 1 and scan.PhotometricInterpretation != "PALETTE COLOR"
            return _grey(stored, scan) if is_grey else _colour(stored, scan)

    return Opened(shape, read, patient_id.strip(b" \0"))


@contextmanager
def _without_details() -> Iterator[None]:
    """pydicom's errors may quote the file, and reasons are saved in the run."""
    try:
        yield
    except UnreadableError, MemoryError:
        raise
    except Exception:
        raise UnreadableError("its DICOM data is damaged or truncated") from None


def _stored_values(scan: Any) -> np.ndarray:
    from pydicom import pixels, uid

    if not scan.file_meta.get("TransferSyntaxUID"):  # Old files have no preamble to name it.
        is_implicit, is_little = scan.original_encoding
        explicit = uid.ExplicitVRLittleEndian if is_little else uid.ExplicitVRBigEndian
        scan.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if is_implicit else explicit
    syntax = scan.file_meta.TransferSyntaxUID
    try:
        return pixels.pixel_array(scan, index=0)
    except RuntimeError, NotImplementedError:  # None of pydicom's plugins can decode it.
        if syntax not in uid.AllTransferSyntaxes:
            raise UnreadableError("its DICOM transfer syntax is unknown") from None
        try:
            return _with_imagecodecs(scan)
        except Exception:
            raise UnreadableError(
                f"its pixels ({syntax.name}) are damaged or need another decoder; "
                "try pip install python-gdcm"
            ) from None


def _with_imagecodecs(scan: Any) -> np.ndarray:
    """Lossless JPEG, JPEG-LS and the like, for which pydicom wants plugins that we do not need."""
    import imagecodecs
    from pydicom.encaps import get_frame

    if scan.PhotometricInterpretation.startswith("YBR_FULL"):
        raise NotImplementedError  # Whether these codecs convert it to RGB depends on the file.
    frame = get_frame(scan.PixelData, 0, number_of_frames=1)
    values = imagecodecs.imread(frame, ["jpegls", "jpeg2k", "jpeg8", "ljpeg"])
    # The codecs know nothing of sign, or of unused bits. Shifting up and down settles both.
    values = values.astype(f"{'i' if scan.PixelRepresentation else 'u'}{values.itemsize}")
    unused = max(0, 8 * values.itemsize - scan.BitsStored)
    return values << unused >> unused


def _colour(stored: np.ndarray, scan: Any) -> Raster:
    from pydicom.pixels import apply_color_lut

    bits = scan.BitsStored
    if stored.shape[2] == 1:
        stored = apply_color_lut(stored[..., 0], scan)[..., :3]
        bits = min(scan.RedPaletteColorLookupTableDescriptor[2], 8 * stored.itemsize)
        stored, bits = stored >> (bits - 8), 8  # A palette holds colours as they are shown.
    values = stored.astype(np.uint8) if bits == 8 else stored
    return Raster(values, bits=bits, profile=scan.get("ICCProfile"))


def _grey(stored: np.ndarray, scan: Any) -> Raster:
    from pydicom.pixels import apply_modality_lut

    is_inverted = scan.PhotometricInterpretation == "MONOCHROME1"
    if stored.dtype.kind == "f":
        return Raster(-stored if is_inverted else stored)

    bits, is_signed = scan.BitsStored, stored.dtype.kind == "i"
    values: np.ndarray = stored.astype(np.int64)
    if tables := scan.get("ModalityLUTSequence"):
        values, bits, is_signed = (
            apply_modality_lut(values, scan),
            tables[0].LUTDescriptor[2],
            False,
        )
    if is_inverted:  # About the declared range, never the image's own.
        values = (-1 if is_signed else 2**bits - 1) - values
    rescale = _rescale_of(scan)
    if not tables:
        values = values * float(rescale.get("RescaleSlope") or 1)
        values += float(rescale.get("RescaleIntercept") or 0)

    is_measured = scan.get("Modality") in _MEASURING or rescale.get("RescaleType") == "HU"
    is_measured &= bits > 8  # Eight bits hold a picture of the measurements.
    if not is_measured:
        values = values * (_COMMON_WHITE / (2**bits - 1))
    values = np.where(_padding(stored, scan), np.nan, values).astype(np.float32)
    has_white = not (is_measured or is_signed)
    return Raster(values, bits=bits if has_white else None, white=_COMMON_WHITE, was_integer=True)


def _rescale_of(scan: Any) -> Any:
    """Enhanced files keep the rescale in a nested group."""
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in scan.get(name) or ():
            if nested := group.get("PixelValueTransformationSequence"):
                return nested[0]
    return scan


def _padding(stored: np.ndarray, scan: Any) -> np.ndarray:
    """Where there is no image, as outside the circle of a CT slice."""
    ends = [scan.get(name) for name in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # Files often give a negative value as unsigned. The cast wraps it back.
    given = np.array([end for end in ends if isinstance(end, int)]).astype(stored.dtype)
    if not given.size:
        return np.zeros(stored.shape, bool)
    return (stored >= given.min()) & (stored <= given.max())
