"""Every class that a casebook can hold, under the name that it has in the file."""

from casewise.casebook.format.states import discovery, evolution, pool, precedent, vocabulary
from casewise.casebook.format.states.state import State
from casewise.errors import InputError, MachineError

STATES = {
    state.name: state for part in (vocabulary, pool, precedent, discovery, evolution) for state in part.STATES
}


def state_of(cls: type) -> State:
    home = f"{cls.__module__}:{cls.__name__}"
    for state in STATES.values():
        if f"casewise.{state.home}" == home:
            return state
    raise InputError(
        f"A casebook cannot hold a {cls.__name__}: it stores only the plain data of casewise's own "
        "methods, so that an upgrade never changes an answer. Choose another method."
    )


def state_named(name: str, version: int) -> State:
    if name not in STATES or version > STATES[name].version:
        raise MachineError(
            f"The casebook holds a {name!r} that this casewise does not know. Upgrade casewise."
        )
    return STATES[name]
