"""Taking an erased patient's ids out of what was typed about other records, as in "sister of P0412"."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from casewise.casebook.records.comparing import is_distinctive
from casewise.casebook.records.ledger import Entry


def without_mentions(entries: Iterable[Entry], names: Collection[str]) -> dict[int, Entry]:
    """By version, the entries whose note or reason changes. An id such as 17 may mean anything, and stays."""
    words = sorted(filter(is_distinctive, names), key=len, reverse=True)
    if not words:
        return {}
    mention = re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(map(re.escape, words))})(?![^\W_])")

    def cleared(text: str | None) -> str | None:
        return text and mention.sub("[erased]", text)

    return {
        entry.version: replace(
            entry, plan=replace(entry.plan, note=cleared(entry.plan.note)), closed=cleared(entry.closed)
        )
        for entry in entries
        if mention.search(f"{entry.plan.note or ''}\n{entry.closed or ''}")
    }
