"""What the unit says of its findings, held against unknowns and against its checklists.

Within one pattern of known findings, the model's constraints keep `raises` and `lowers`. But assessing one
more finding changes the model and the threshold, and could by chance go against them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casewise.cases.findings import UNKNOWN, Column, Finding, FindingTable
from casewise.cases.text import spelling_key
from casewise.learners.precedent.checklist import ChecklistTerm
from casewise.learners.precedent.signs import sides
from casewise.rules.points import telling_values

CONTEXTS = 500  # past cases on which a checklist is tried


def milder_cases(
    queries: FindingTable, findings: Sequence[Finding], most: int
) -> tuple[FindingTable, np.ndarray]:
    """The queries, then every case that the unit holds to be no worse than one of them; and each one's query.

    Such a case has some raising values unassessed, or some unassessed findings lowering. As they double with
    each finding, only the first that give a query `most` cases are tried.
    """
    table, origins = queries, np.arange(len(queries))
    for finding in findings:
        column = table[finding.name]
        raising = column.spread(sides(finding, column.words) > 0, False, bool)
        room = (np.bincount(origins) < most)[origins]
        unseen = [word for word in finding.lowers if spelling_key(word) not in column.keys]
        column = replace(column, levels=(*column.levels, *unseen))
        lowering = np.flatnonzero(sides(finding, column.words) < 0)
        dropped, filled = np.flatnonzero(raising & room), np.flatnonzero(~column.known & room)
        rows = np.concatenate([np.arange(len(table)), dropped, np.repeat(filled, len(lowering))])
        codes = np.concatenate([column.data, np.full(len(dropped), UNKNOWN), np.tile(lowering, len(filled))])
        table, origins = _with(table.take(rows), replace(column, data=codes.astype(np.int32))), origins[rows]
    return table, origins


def contradicted(checklist: ChecklistTerm, table: FindingTable) -> list[str]:
    """The findings for which the checklist goes against `raises`, `lowers` or `direction`, on these cases."""
    table = table.select(checklist.findings)
    table = table.take(np.flatnonzero(np.all([column.known for column in table], axis=0))[:CONTEXTS])
    against = []
    for finding in table.findings:
        if finding.raises or finding.lowers or finding.direction:
            values, ranks = _ranked_values(checklist, table[finding.name])
            rows, tried = np.divmod(np.arange(len(table) * len(ranks)), len(ranks))
            design = checklist.design(_with(table.take(rows), values.take(tried))).reshape(-1, len(ranks), 2)
            if any(
                (design[:, ranks > rank].min(axis=1) < design[:, ranks == rank].max(axis=1) - 1e-9).any()
                for rank in np.unique(ranks)[:-1]
            ):
                against.append(finding.name)
    return against


def _ranked_values(checklist: ChecklistTerm, column: Column) -> tuple[Column, np.ndarray]:
    """Values of a finding, and for each a rank that is higher where the unit holds the risk to be."""
    finding = column.finding
    if column.kind in ("number", "order"):
        tests = [condition for condition in checklist.conditions if condition.finding == finding.name]
        values = telling_values(finding, tests)[finding.name]
        return values, values.numbers() * {"rises": 1, "falls": -1, None: 0}[finding.direction]
    words = (*finding.raises, *finding.lowers)
    if column.kind == "set":
        levels, ranks = ((), *((word,) for word in words)), np.append(0, sides(finding, words))
    else:
        levels, ranks = (*words, *column.words), sides(finding, (*words, *column.words))
    return Column(finding, np.arange(len(levels), dtype=np.int32), levels), ranks


def _with(table: FindingTable, column: Column) -> FindingTable:
    return FindingTable(tuple(column if own.name == column.name else own for own in table), table.ids)
