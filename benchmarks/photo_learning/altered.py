"""Photos as they should not be: marked, blurred, or of something else."""

import hashlib
import io
from collections.abc import Callable, Iterable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps
from sklearn.datasets import load_sample_images

from casewise.api.photos import Remembered
from casewise.casebook.records.pictures import prepare_photo
from casewise.photos.encoder import open_encoder
from casewise.reading.study import DEFAULT_ENCODER

INK = (70, 40, 130)


def marked(image: Image.Image, seed: int) -> Image.Image:
    """With a broken ring of violet ink around the middle, as a surgeon draws before an excision."""
    rng, image = np.random.default_rng(seed), image.copy()
    middle = np.array(image.size) * rng.uniform(0.46, 0.54, 2)
    reach, width = min(image.size) * rng.uniform(0.28, 0.38), round(min(image.size) / 45)
    for start in np.arange(0, 360, 60) + rng.uniform(0, 60):
        box = [*(middle - reach), *(middle + reach)]
        ImageDraw.Draw(image).arc(box, start, start + rng.uniform(20, 40), INK, width)
    return image


def blurred(share: float) -> Callable[[Image.Image], Image.Image]:
    return lambda image: image.filter(ImageFilter.GaussianBlur(share * image.width))


SPOILT: dict[str, Callable[[Image.Image], Image.Image]] = {
    "As taken": lambda image: image,
    "Blurred by 0.5% of its width": blurred(0.005),
    "Blurred by 1%": blurred(0.01),
    "Blurred by 2%": blurred(0.02),
    "Nearly dark": lambda image: ImageEnhance.Brightness(image).enhance(0.12),
    "In black and white": lambda image: image.convert("L"),
}


def _inner(image: Image.Image) -> Image.Image:
    return ImageOps.crop(image, round(0.05 * min(image.size)))


def _saved_again(image: Image.Image) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=70)
    return Image.open(file)


COPIED: dict[str, Callable[[Image.Image], Image.Image]] = {
    "Saved again": _saved_again,
    "Scaled to three quarters": lambda image: ImageOps.scale(image, 0.75),
    "Brightened by 15%": lambda image: ImageEnhance.Brightness(image).enhance(1.15),
    "Mirrored": ImageOps.mirror,
    "Cropped by 5% a side": _inner,
    "Turned a quarter": lambda image: image.rotate(90, expand=True),
}


def pages_and_scenes() -> list[Image.Image]:
    pictures = [*map(Image.fromarray, load_sample_images().images)]
    for size in (10, 14, 18, 24):
        pictures.append(page := Image.new("RGB", (600, 800), "white"))
        for top in range(30, 760, size + 6):
            line = f"Seen in the clinic on day {top}, and sent for a biopsy. " * 2
            ImageDraw.Draw(page).text((30, top), line, fill="black", font=ImageFont.load_default(size))
    return pictures


def encoded(images: Iterable[Image.Image], remembered: Remembered) -> list[np.ndarray]:
    encoder, vectors = open_encoder(DEFAULT_ENCODER), []
    for image in images:
        image.save(file := io.BytesIO(), "PNG", compress_level=0)
        jpeg = prepare_photo(file.getvalue()).jpeg
        if (key := hashlib.sha256(jpeg).hexdigest()) not in remembered:
            remembered[key] = encoder.encode(jpeg)
        vectors.append(remembered[key])
    return vectors
