"""A picture as a casebook keeps it: upright, bounded in size, and with nothing but its pixels."""

import io
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from casewise.errors import InputError

MAX_PHOTO_BYTES = 50_000_000
MAX_PHOTO_PIXELS = 64_000_000
LONGEST_SIDE, THUMBNAIL_SIDE = 1600, 320
# Not those that Pillow opens by running another program.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF")
_TURNS = {  # by the orientation that a camera notes
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pi_heif.register_heif_opener()


@dataclass(frozen=True)
class Picture:
    jpeg: bytes = field(repr=False)
    thumbnail: bytes = field(repr=False)
    width: int
    height: int
    vectors: dict[str, np.ndarray] = field(default_factory=dict, repr=False, compare=False)  # by encoder


def read_photo(path: Path, name: str | None = None) -> Picture:
    name = name or str(path)
    if not path.is_file():
        raise InputError("There is no picture {name}. Correct its name, or leave it out.", name)
    try:
        with path.open("rb") as file:
            return prepare_photo(file.read(MAX_PHOTO_BYTES + 1), name)
    except OSError as fault:
        raise InputError("Cannot read the picture {name}: {cause}.", name, fault.strerror) from fault


def prepare_photo(data: bytes, name: str = "The file") -> Picture:
    too_large = InputError(
        "{name} is too large: a picture may have {size} MB and {pixels} megapixels. Save a smaller copy.",
        name,
        MAX_PHOTO_BYTES // 10**6,
        MAX_PHOTO_PIXELS // 10**6,
    )
    if len(data) > MAX_PHOTO_BYTES:
        raise too_large
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            pixels = _pixels(image) if image.width * image.height <= MAX_PHOTO_PIXELS else None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(
            "{name} is damaged, or is not a JPEG, HEIC, PNG, TIFF, WebP or BMP picture. Save it as JPEG.",
            name,
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise InputError("{name} is damaged or cut short. Take or copy the picture again.", name) from None
    if pixels is None:
        raise too_large
    small = pixels.copy()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return Picture(_jpeg(pixels), _jpeg(small), *pixels.size)


def _pixels(file: Image.Image) -> Image.Image:
    image = file
    if file.mode.startswith(("I", "F")):
        image = _eight_bits(file)
    elif file.mode in ("P", "1"):  # these would be scaled down without smoothing
        image = file.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image = _in_srgb(image, file.info.get("icc_profile")).convert("RGBA")
    # A new image has no metadata of any kind.
    pixels = Image.new("RGB", image.size, "white")
    pixels.paste(image, mask=image)
    turn = _TURNS.get(_tag(file, ExifTags.Base.Orientation))
    return pixels if turn is None else pixels.transpose(turn)


def _tag(file: Image.Image, tag: int) -> Any:
    """None if it is absent or damaged. Pillow's own `exif_transpose` fails on a flaw in any tag."""
    with suppress(SyntaxError, ValueError, struct.error):
        return file.getexif().get(tag)
    return None


def _eight_bits(file: Image.Image) -> Image.Image:
    """Scanners keep 10 to 16 bits of grey in 16, and seldom say how many. The brightest level shows it."""
    levels = np.nan_to_num(np.array(file, dtype=np.float32), copy=False)
    levels -= min(levels.min(), 0)
    white = levels.max() if file.mode == "F" else 2 ** max(int(levels.max()).bit_length(), 8) - 1
    levels *= 255 / (white or 1)
    is_inverted = file.format == "TIFF" and _tag(file, ExifTags.Base.PhotometricInterpretation) == 0
    return Image.fromarray((255 - levels if is_inverted else levels).round().astype(np.uint8))


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Colour is a finding, so it must look the same without its profile. Viewers ignore a damaged one."""
    if profile and image.mode in ("RGB", "RGBA", "CMYK"):
        with suppress(ImageCms.PyCMSError):
            mode, srgb = image.mode.replace("CMYK", "RGB"), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    return image


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=88)
    return file.getvalue()
