"""The audit trail's stored actions in the words that its page shows, and searching it."""

from collections.abc import Callable
from functools import cache

from casewise.casebook.records.events import Event
from casewise.cases.text import tidy
from casewise.notices import Notice
from casewise.output.languages import Language

ACTIONS = {
    # Of a record
    "added": Notice("case added"),
    "saved": Notice("consult saved"),
    "edited": Notice("consult edited"),
    "visited": Notice("visit added"),
    "called": Notice("call given"),
    "planned": Notice("plan changed"),
    "closed": Notice("consult closed"),
    "confirmed": Notice("outcome confirmed"),
    "corrected": Notice("case corrected"),
    "reclassed": Notice("case reclassed"),
    "reopened": Notice("consult reopened"),
    "discarded": Notice("consult discarded"),
    "photos added": Notice("photos added"),
    "photo removed": Notice("photo removed"),
    "erased": Notice("erased{#records}"),
    "readmitted": Notice("readmitted{#records}"),
    # Of the casebook
    "created": Notice("casebook created"),
    "backed up": Notice("backed up"),
    "restored": Notice("casebook restored"),
    "mode chosen": Notice("mode chosen"),
    "tablets turned on": Notice("tablets turned on"),
    "tablets turned off": Notice("tablets turned off"),
    "outcome classed": Notice("outcome classed"),
    "study changed": Notice("study changed"),
    # Of the model
    "refitted": Notice("model refitted"),
    "refitted after an upgrade": Notice("refitted after an upgrade"),
    "revision chosen": Notice("revision chosen"),
    "revision removed": Notice("revision removed"),
    "model shared": Notice("model shared"),
    # Of accounts
    "user added": Notice("user added"),
    "user removed": Notice("user removed"),
    "role changed": Notice("role changed"),
    "password changed": Notice("password changed"),
    "token added": Notice("token added"),
    "token removed": Notice("token removed"),
}


def action_words(action: str) -> Notice | str:
    return ACTIONS.get(action, action)


def mentioning(words: str, language: Language) -> Callable[[Event], bool]:
    """A test that each of the words is in an event, as it is shown."""
    wanted, shown = tidy(words).casefold().split(), cache(lambda action: language.shown(action_words(action)))

    def mentions_all(event: Event) -> bool:
        texts = (event.time, event.user, event.id, shown(event.action), language.shown(event.detail))
        text = " ".join(filter(None, texts)).casefold()
        return all(word in text for word in wanted)

    return mentions_all if wanted else bool
