"""The process behind `jobs.Runner`: a line of JSON in for each task, and lines of JSON out."""

import _thread
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from casewise.errors import CasewiseError, collected_notices
from casewise.notices import Notice

GRACE_SECONDS = 5  # in which an interrupted task tidies up


def _outcome(request: bytes, send: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    module, name, arguments = json.loads(request)
    with collected_notices() as warnings:
        try:
            task = getattr(import_module(module), name)
            result = task(**arguments, progress=lambda *steps: send({"progress": steps}))
            outcome: dict[str, Any] = (
                {"told": result.to_data()} if isinstance(result, Notice) else {"result": result}
            )
        except CasewiseError as fault:
            outcome = {"faults": [*map(Notice.to_data, fault.notices)]}
        except Exception as fault:  # without its message, which may quote a cell
            outcome = {"crash": "".join([*traceback.format_tb(fault.__traceback__), type(fault).__name__])}
    return outcome | {"warnings": [*map(Notice.to_data, dict.fromkeys(warnings))]}


def _listen(lines: Iterable[bytes], requests: SimpleQueue[bytes]) -> None:
    for line in lines:
        requests.put(line)
    # Python drops an interrupt that lands in a destructor, as it may while numba compiles. Send another.
    dropped: SimpleQueue[sys.UnraisableHookArgs] = SimpleQueue()
    sys.unraisablehook = dropped.put
    _thread.interrupt_main()
    requests.put(b"")
    deadline = time.monotonic() + GRACE_SECONDS
    with suppress(Empty):
        while (left := deadline - time.monotonic()) > 0:
            if dropped.get(timeout=left).exc_type is KeyboardInterrupt:
                _thread.interrupt_main()
    os._exit(1)


def _main() -> None:
    # The pipes move to private descriptors, so that nothing a library reads or prints can disturb them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    if hasattr(os, "nice"):
        os.nice(5)

    def send(message: dict[str, Any]) -> None:
        print(json.dumps(message, default=str), file=outgoing, flush=True)

    requests: SimpleQueue[bytes] = SimpleQueue()
    with suppress(KeyboardInterrupt):
        with suppress(BrokenPipeError), outgoing:
            Thread(target=_listen, args=(incoming, requests), daemon=True).start()
            while request := requests.get():
                send(_outcome(request, send))
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the interrupt may still be on its way


if __name__ == "__main__":
    _main()
