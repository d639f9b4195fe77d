"""The tables that describe the cases, and whether there are enough of them."""

from casewise.cases.text import counted
from casewise.report import formats
from casewise.report.tables import Cell, Row, Table, count_cell, figure_cell
from casewise.report.view import View

NOTABLE = 0.2  # a standardised difference
MOST_LISTED = 8  # classes in a step of the flow


def flow(view: View) -> list[list[str]]:
    """The steps from the table's rows to the tested cases. A step's first line heads it."""
    cohort, rows = view.cohort, view.cohort["flow"]
    of_whom = (
        f"of {counted(cohort['patients'], 'patient')}"
        if cohort["by_patient"]
        else "each taken as one patient"
    )
    left_out = [f"{rows['excluded']:,} excluded by outcome", f"{rows['blank_outcome']:,} with no outcome"]
    untested = [f"{count:,} {cause}" for cause, count in cohort["untested"].items()]
    tested, total = cohort["tested"], sum(cohort["tested"].values())
    if view.protocol == "splits" and total < cohort["cases"]:
        untested = [f"{cohort['cases'] - total:,} never held out"]
    classes = [f"{label}: {count:,} ({formats.percent(count / total)})" for label, count in tested.items()]
    if len(classes) > MOST_LISTED:
        classes = [
            f"in {len(classes)} classes, of {min(tested.values()):,} to {max(tested.values()):,} cases"
        ]
    return [
        [f"{counted(rows['read'], 'row')} read", *left_out],
        [f"{counted(cohort['cases'], 'case')} analysed", of_whom, *untested],
        [f"{counted(total, 'case')} tested", *classes],
    ]


def findings(view: View) -> Table:
    classes, rows = view.cohort["classes"], []
    for finding in view.cohort["findings"]:
        name = finding["name"]
        rows.append(
            Row(view.finding(name), (), "group", "a case may have several" * (finding["kind"] == "set"))
        )
        if "quartiles" in finding:
            rows.append(
                Row("median (quartiles)", [Cell(formats.quartiles(own)) for own in finding["quartiles"]])
            )
        for value in finding["values"]:
            counts = zip(value["counts"], classes.values(), strict=True)
            cells = [Cell(f"{n:,} ({formats.percent(n / size)})" if n else "0") for n, size in counts]
            rows.append(Row(view.names.value(name, value["value"]), cells))
    headings = ["Finding", *(f"{label} (n = {count:,})" for label, count in classes.items())]
    return Table("Findings by outcome", headings, rows, most_columns=5)


def diagnoses(view: View, fewest: int = 1) -> Table:
    """Those of at least `fewest` cases."""
    rows = [
        Row(
            own["diagnosis"],
            [Cell(str(own["class"])), count_cell(own["cases"]), figure_cell(own["called_positive"])],
        )
        for own in view.lead["diagnoses"]
        if own["cases"] >= fewest
    ]
    return Table(
        "The commonest diagnoses within each class",
        ["As written", "Class", "Cases tested", f"Called {view.positive} by {view.lead_name}"],
        rows,
        f"A case that is not {view.positive} need not be harmless. That is why a negative answer is only "
        "“low "
        "suspicion”." + (f" Diagnoses of fewer than {fewest} cases are not listed." if fewest > 1 else ""),
    )


def differences(view: View) -> Table | None:
    """Of an external table from the cases that the model learned from."""
    cohort, past = view.cohort, view.results["development"]
    if past is None:
        return None
    rows = [Row("Outcome", style="group")]
    for label, count in cohort["classes"].items():
        shares = (past["classes"].get(label, 0) / past["cases"], count / cohort["cases"])
        rows.append(Row(label, [*(Cell(formats.percent(share)) for share in shares), Cell()]))
    for finding in past["findings"]:
        rows.append(Row(view.finding(finding["name"]), style="group"))
        for own in finding["values"]:
            name, sides = "median (quartiles)", [*map(formats.quartiles, own.get("quartiles", ()))]
            if own["value"] is not None:
                name = view.names.value(finding["name"], own["value"])
                sides = [formats.percent(own["development"]), formats.percent(own["external"])]
            gap = Cell(formats.decimal(own["difference"], 2, "+"), bold=abs(own["difference"] or 0) > NOTABLE)
            rows.append(Row(name, [*map(Cell, sides), gap]))
    return Table(
        "The cases that the model learned from, beside those that it was tested on",
        [
            "Finding",
            f"Learned from ({past['cases']:,})",
            f"Tested on ({cohort['cases']:,})",
            "Standardised difference",
        ],
        rows,
        "The findings that differ most come first. A standardised difference is in pooled standard "
        f"deviations; bold marks those beyond {NOTABLE}.",
    )


def enough_cases(view: View) -> str:
    """Whether Riley's criteria are met; empty where nothing was developed."""
    size = view.results["sample_size"]
    if size is None or (riley := size["riley"]) is None:
        return ""
    has, positives = view.cohort["patients"], size["positive_patients"]
    basis = (
        f"the held-out AUROC of {riley['auroc']:.2f}"
        if riley["auroc"]
        else "a modest R², as no skill was shown"
    )
    return (
        f"By the criteria of Riley and colleagues, a model of {counted(riley['parameters'], 'parameter')} "
        f"at a prevalence of {formats.percent(riley['prevalence'])} takes "
        f"{counted(riley['needed'], view.unit)}, {riley['positives_needed']:,} of them with "
        f"{view.positive}, assuming {basis} (Cox-Snell R² {riley['r2']:.2f}). The table has {has:,}, of "
        f"which {positives:,} with {view.disease}, so it is "
        + (
            "large enough."
            if has >= riley["needed"]
            else f"too small, by {counted(riley['needed'] - has, view.unit)}."
        )
    )


def sample_size(view: View) -> Table | None:
    if (size := view.results["sample_size"]) is None:
        return None

    def row(goal: str, needed: int, has: int) -> Row:
        more = Cell(f"{needed - has:,}", bold=True) if needed > has else Cell("none")
        return Row(goal, [count_cell(needed), count_cell(has), more])

    rows, riley, guarantee = [], size["riley"], size["guarantee"]
    ill = f"{view.unit}s with {view.disease}"
    if riley:
        goals = (
            "Shrinkage of 10% or less",
            "Optimism of 0.05 or less in R²",
            "The overall risk within 5 points",
        )
        rows.append(Row(f"To develop a model: {view.unit}s", style="group"))
        rows += [row(*pair, view.cohort["patients"]) for pair in zip(goals, riley["criteria"], strict=True)]
    rows.append(Row(f"To measure a sensitivity of {size['sensitivity']:.0%}: tested {ill}", style="group"))
    for own in size["precision"]:
        rows.append(row(f"A 95% interval {own['margin'] * 200:g} points wide", own["needed"], size["tested"]))
    note = ""
    if riley:
        rows.append(Row(f"To guarantee a sensitivity: {ill}", style="group"))
        goal = (
            f"{guarantee['sensitivity'] * 100:g}% or more, at {guarantee['confidence'] * 100:g}% confidence"
        )
        rows.append(row(goal, guarantee["needed"], size["positive_patients"]))
        note = (
            "Riley's criteria are meant for planning, and for a plain logistic model with a term for each "
            "value. Worked out afterwards, they are a guide. The guarantee is for one fit, and so for each "
            "split."
        )
    return Table("Sample size", ["Goal", "It takes", "The table has", "More needed"], rows, note)
