"""Tasks for the runner's tests, in a module that is quick to import."""

import os
import time
from pathlib import Path

from casewise.errors import Fault, InputError, Job, Place, Setting, warn

FAULT = Fault("Too few.", "Lower ", Setting("folds", 2), " or ", Job("refit"), place=Place("here", 3, "age"))


def add(a, b, progress):
    print("a library's chatter")
    warn("Mind the gap.")
    progress(1, 1)
    return [a + b, os.getpid()]


def until(file, progress):
    try:
        progress(1, 2)
        while not Path(file).exists():
            time.sleep(0.01)
    finally:
        Path(f"{file}.tidied").touch()


def in_a_destructor(file, progress):
    class Slow:
        def __del__(self):
            until(f"{file}.inner", progress)

    until(file, lambda *steps: Slow())  # as its progress, so that `until` is ready to tidy up by then


def refuse(progress):
    raise InputError(FAULT)


def crash(cell, progress):
    raise KeyError(cell)


def die(progress):
    os._exit(9)
