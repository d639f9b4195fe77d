"""Finding an encoder on this computer, and encoding with it. Nothing here makes a connection."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np
from PIL import Image

from casewise.errors import InputError
from casewise.notices import Notice
from casewise.reading.study import DEFAULT_ENCODER

DEFAULT_COMMIT = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
DEFAULT_MB = 88
FILES = ("config.json", "preprocessor_config.json", "model.safetensors")  # data alone: no code, no pickle
RECIPE = b"1"  # part of every identity; raise it when the same files come to give other vectors
SHARPNESS_SIDE = 256

NO_EXTRA = Notice(
    "Learning from photos is not installed on this computer.",
    remedy='Install it with: pip install "casewise[photos]"',
)
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([0-9a-f]{40}))?", re.ASCII)
_loading = Lock()


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers", "huggingface_hub")))


def on_the_hub(name: str) -> tuple[str, str] | None:
    """The model and the revision that a name stands for; None if it can only be a folder's."""
    if not (named := _HUB_NAME.fullmatch(name)):
        return None
    return named[1], named[2] or (DEFAULT_COMMIT if named[1] == DEFAULT_ENCODER else "main")


def lacking(name: str, folder: Path = Path()) -> Literal["extra", "fetch", "folder"] | None:
    """What stands between this encoder and its use, if anything. A folder is named from `folder`."""
    if not is_installed():
        return "extra"
    if _home(name, folder):
        return None
    return "fetch" if on_the_hub(name) and not (folder / name).is_dir() else "folder"


def is_on_disk(name: str, folder: Path = Path()) -> bool:
    return lacking(name, folder) is None


def open_encoder(name: str, folder: Path = Path()) -> "Encoder":
    """It is quick: the network is loaded by the first photo."""
    match lacking(name, folder):
        case "extra":
            raise InputError(NO_EXTRA)
        case "fetch":
            raise InputError(
                "The photo encoder {name!r} is not on this computer.",
                name,
                remedy="Give that name to {casewise fetch-encoder}, or name a folder that holds the encoder.",
            )
        case "folder":
            raise InputError("{name!r} is not a folder with a photo encoder: {files:and}.", name, FILES)
    home = _home(name, folder)
    assert home is not None
    stats = [(home / file).stat() for file in FILES]
    return _opened(home.resolve(), tuple((stat.st_size, stat.st_mtime_ns) for stat in stats))


def _home(name: str, folder: Path) -> Path | None:
    """The folder with the encoder's files: the user's own, or one in Hugging Face's cache."""
    home = folder / name
    if not home.is_dir() and (hosted := on_the_hub(name)):
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(hosted[0], FILES[0], revision=hosted[1])
        home = Path(cached).parent if isinstance(cached, str) else home
    return home if all((home / file).is_file() for file in FILES) else None


@lru_cache(maxsize=2)
def _opened(home: Path, sizes_and_times: object) -> "Encoder":
    """The second argument is there so that files which have changed are read again."""
    return Encoder(home)


class Encoder:
    """A pretrained network, which is never trained further."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._loaded: tuple[Any, Any] | None = None
        digest = hashlib.sha256(RECIPE)
        for name in FILES:
            with (home / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.identity = digest.hexdigest()[:32]

    def encode(self, jpeg: bytes) -> np.ndarray:
        """The vector of a picture as a casebook keeps it. Threads may call this side by side."""
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as file:
            image = file.convert("RGB")
        look = self._look(image)
        return np.append(look / (np.linalg.norm(look) or 1), measured_sharpness(image)).astype(np.float16)

    def _look(self, image: Image.Image) -> np.ndarray:
        with _loading:
            processor, network = self._loaded = self._loaded or self._load()
        with _inference():
            states = network(**processor(images=image, return_tensors="pt")).last_hidden_state[0].numpy()
        # A transformer's summary is its first token. A convolutional network gives a map for each channel.
        return states[0] if states.ndim == 2 else states.mean(axis=(1, 2))

    def _load(self) -> tuple[Any, Any]:
        import torch
        from safetensors import SafetensorError
        from transformers import AutoImageProcessor, AutoModel

        safely = {"local_files_only": True, "trust_remote_code": False}
        unusable = Notice("The photo encoder's files are damaged, or are not those of a model for pictures.")
        try:
            with _quietly():
                # Pillow's resizing even where torchvision is installed, so that all computers agree.
                processor = AutoImageProcessor.from_pretrained(self._home, backend="pil", **safely)
                network, found = AutoModel.from_pretrained(
                    self._home,
                    use_safetensors=True,
                    attn_implementation="eager",  # or config.json could name compiled code to download
                    dtype=torch.float32,
                    output_loading_info=True,
                    **safely,
                )
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as fault:
            raise InputError(unusable) from fault
        # Weights that the file lacks would be drawn at random. The pooler's are never used.
        lacks_weights = any("pooler" not in name for name in found["missing_keys"])
        if lacks_weights or network.main_input_name != "pixel_values":
            raise InputError(unusable)
        return processor, network.eval()


def measured_sharpness(image: Image.Image) -> float:
    """The log of fine detail over coarse, which blur lowers, whatever the picture's size and brightness."""
    from scipy.ndimage import gaussian_filter

    size = [round(side * SHARPNESS_SIDE / max(image.size)) or 1 for side in image.size]
    grey = np.asarray(image.convert("L").resize((size[0], size[1]), Image.Resampling.BICUBIC), dtype=float)
    fine, middle, coarse = (gaussian_filter(grey, radius) for radius in (1, 2, 8))
    return float(np.log((np.std(fine - middle) + 0.01) / (np.std(middle - coarse) + 0.1)))


@contextmanager
def _inference() -> Iterator[None]:
    """On one thread, for the reason that `threads.py` gives. Many photos are spread from outside."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the library's own progress bar and its list of weights."""
    from transformers.utils import logging

    level, has_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if has_bar:
            logging.enable_progress_bar()
