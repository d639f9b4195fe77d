"""The one download: an encoder's files from huggingface.co, with the user's agreement."""

import sys
from pathlib import Path

import click

from casewise.errors import InputError, MachineError, warn
from casewise.photos.encoder import DEFAULT_MB, FILES, NO_EXTRA, is_installed, lacking, on_the_hub
from casewise.reading.study import DEFAULT_ENCODER


def fetch_encoder(name: str = DEFAULT_ENCODER) -> Path:
    """Download a photo encoder from huggingface.co, unless it is here already, and return its folder.

    The request names the model and carries nothing about any case. Copy the folder's three files to use the
    encoder on a computer without the internet.

    Examples
    --------
    >>> import casewise
    >>> folder = casewise.fetch_encoder()  # doctest: +SKIP
    """
    if not is_installed():
        raise InputError(NO_EXTRA)
    if not (hosted := on_the_hub(name)):
        raise InputError("{name!r} is not the name of a model, as {usual!r} is.", name, DEFAULT_ENCODER)
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError

    constants.HF_HUB_DISABLE_TELEMETRY = True
    model, revision = hosted
    try:
        for file in FILES:
            path = try_to_load_from_cache(model, file, revision=revision)
            if not isinstance(path, str):
                path = hf_hub_download(model, file, revision=revision, token=False)
            revision = Path(path).parent.name  # the commit, so that all the files are of one
    except (RemoteEntryNotFoundError, RepositoryNotFoundError) as fault:
        raise InputError("huggingface.co has no public {name!r} with {files:and}.", name, FILES) from fault
    except Exception as fault:  # the client passes on whatever its transport, or a proxy, raises
        raise MachineError(
            "The photo encoder could not be downloaded from huggingface.co. Check the connection and the "
            "free disk space, and try again.",
            remedy="Or copy it from another computer into a folder, and name that as `encoder` in [photos].",
        ) from fault
    return Path(path).parent


def agree_to_fetch(name: str, folder: Path) -> None:
    """Fetch the encoder of a study that the user has handed to a command or a call, if they agree.

    Someone at a terminal is asked. Running a script whose study asks for photos is agreeing to the default
    encoder, at its pinned commit, and to no other. Neither a casebook nor a page may call this.
    """
    if lacking(name, folder) != "fetch":
        return
    if _is_attended():
        size = f" ({DEFAULT_MB} MB)" if name == DEFAULT_ENCODER else ""
        question = f"Download the photo encoder {name}{size} from huggingface.co? No photo or case is sent."
        if click.confirm(question, err=True):
            fetch_encoder(name)
    elif name == DEFAULT_ENCODER:
        warn(
            "The study learns from photos, so {name} ({size} MB) is downloaded from huggingface.co, once. No "
            "photo or case is sent.",
            name,
            DEFAULT_MB,
        )
        fetch_encoder(name)


def _is_attended() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))
