"""What `photo_setup.html` is given, in set-up and on the admin's page alike."""

from typing import Any, NamedTuple

from casewise.photos.encoder import DEFAULT_MB
from casewise.reading.study import DEFAULT_ENCODER, PhotoLearning


class GalleryPhoto(NamedTuple):
    address: str
    thumbnail: str
    id: str
    outcome: str
    is_positive: bool


def encoder_values(settings: PhotoLearning, lacks: str | None) -> dict[str, Any]:
    size = DEFAULT_MB if settings.encoder == DEFAULT_ENCODER else None
    return {"learns": settings.learn, "encoder": settings.encoder, "encoder_mb": size, "lacks": lacks}
