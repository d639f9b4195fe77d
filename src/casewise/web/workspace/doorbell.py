"""A second double-click on the launcher shows the casewise that is running, and starts no other.

The first keeps an empty file in the folder. The second deletes it, and the first answers by putting it back.
So the launch token is never written down.
"""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from zlib import crc32

from casewise.output.written import OWN

POLL_SECONDS, PATIENCE_SECONDS = 0.2, 3.0


def is_answered(folder: Path) -> bool:
    bell = _bell(folder)
    try:
        bell.unlink()
    except OSError:
        return False
    deadline = time.monotonic() + PATIENCE_SECONDS  # a casewise that was killed leaves its file behind
    while not bell.exists() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return bell.exists()


@contextmanager
def answering(folder: Path, show: Callable[[], None]) -> Iterator[None]:
    """Calls `show` now, and whenever `is_answered` is asked within the block."""
    bell, leaving = _bell(folder), Event()

    def listen() -> None:
        while not leaving.wait(POLL_SECONDS):
            with suppress(OSError):  # it is still there
                bell.touch(0o600, exist_ok=False)
                show()

    bell.touch(0o600)
    show()
    (listener := Thread(target=listen, daemon=True)).start()
    try:
        yield
    finally:
        leaving.set()
        listener.join()
        bell.unlink(missing_ok=True)


def _bell(folder: Path) -> Path:
    """One for each computer and user, as the folder may be on a shared disk."""
    return folder / OWN / f"open-{crc32(ascii((socket.gethostname(), Path.home())).encode()):x}"
