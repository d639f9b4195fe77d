"""The states of cases, conditions and rules."""

from casewise.casebook.format.states.state import State, adding

STATES = (
    State(
        "cases",
        "cases.cases:Cases",
        "table outcomes classes positive patients diagnoses must_find",
        upgrades=(adding(diagnoses=None, must_find={}),),
    ),
    State("column", "cases.findings:Column", "finding data levels"),
    State("condition", "rules.conditions:Condition", "finding operator value"),
    State(
        "finding",
        "cases.findings:Finding",
        "name kind values separator blank groups raises lowers direction",
        upgrades=(adding(raises=(), lowers=(), direction=None),),
    ),
    State("finding table", "cases.findings:FindingTable", "columns ids"),
    State("rule", "rules.conditions:Rule", "conditions outcome"),
)
