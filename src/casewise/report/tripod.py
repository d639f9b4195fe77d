"""The items of TRIPOD+AI in our own words, and which of them a manuscript supplies."""

from collections.abc import Mapping

from casewise.report.tables import Cell, Row, Table
from casewise.report.view import View

SUPPLIED, PARTLY, LEFT, IDLE = "Supplied", "In part", "Left to the authors", "Does not apply"

_ITEMS = {
    "1": "A title with the kind of study, who it is for and what is predicted",
    "2": "An abstract",
    "3a": "The clinical problem, and the models that exist",
    "3b": "Who the model is for, who would use it, and at what point in care",
    "3c": "Known inequalities in health",
    "4": "The aims",
    "5a": "Where the data came from, and whom they represent",
    "5b": "When the cases were gathered",
    "6a": "The setting and its centres",
    "6b": "Who was eligible",
    "6c": "Any treatment",
    "7": "How the data were cleaned and checked",
    "8a": "What the outcome is, and how and when it was found",
    "8b": "Who judged the outcome",
    "8c": "Whether they were blinded",
    "9a": "How the findings were chosen",
    "9b": "What each finding is, and how and when it was assessed",
    "9c": "Who assessed the findings",
    "10": "Why this many cases are enough",
    "11": "What was done about missing data",
    "12a": "Which cases served to learn and which to test",
    "12b": "How findings were coded for the model",
    "12c": "The kind of model, its building and its internal validation",
    "12d": "How differences between centres were handled",
    "12e": "The measures and plots of performance",
    "12f": "How the model was updated",
    "12g": "How the tested predictions were worked out",
    "13": "Any correction for unequal classes",
    "14": "What was done for fairness",
    "15": "What the model puts out, and how thresholds were set",
    "16": "How the tested cases' setting differs from that of the training cases",
    "17": "Ethical approval and consent",
    "18a": "Funding",
    "18b": "Competing interests",
    "18c": "The protocol",
    "18d": "Registration",
    "18e": "Access to the data",
    "18f": "Access to the code",
    "19": "The part that patients and the public took",
    "20a": "The flow of cases",
    "20b": "What the cases were like",
    "20c": "The tested cases beside the training cases",
    "21": "The cases and events in each analysis",
    "22": "The model in full, for others to use",
    "23a": "Performance with intervals, and in subgroups",
    "23b": "Performance from centre to centre",
    "24": "The updated model and its performance",
    "25": "What the results mean",
    "26": "Limitations",
    "27a": "What to do with poor or absent findings in use",
    "27b": "What a user must do and know",
    "27c": "What research should follow",
}


def checklist(view: View, places: Mapping[str, str]) -> Table:
    """`places` names the manuscript's tables and figures by their keys."""
    given = _given(view, places)
    rows = [
        Row(item, [Cell(text) for text in (topic, *given.get(item, (LEFT, "")))])
        for item, topic in _ITEMS.items()
    ]
    return Table(
        "What this draft supplies, and what is left to the authors",
        ["Item", "Topic", "Status", "Where, and what to add"],
        rows,
        "The numbers are those of TRIPOD+AI (Collins and colleagues, BMJ 2024;385:e078378), and the words "
        "are not. Submit the statement's own checklist.",
    )


def _given(view: View, places: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    def at(*keys: str) -> str:
        return ", ".join(places[key] for key in keys if key in places)

    cohort, external = view.cohort, view.protocol == "external"
    models = at(*(key for key in places if key.startswith("model ")))
    given = {
        "1": (PARTLY, "The title. Add the population."),
        "8a": (PARTLY, "Methods. Add how and when it was confirmed."),
        "9b": (PARTLY, f"{at('findings')}. Add definitions, timing and blinding."),
        "11": (PARTLY, f"Methods, {at('findings', 'flow')}. Add why data are missing."),
        "12a": (SUPPLIED, "Methods"),
        "12c": (PARTLY, "Methods; results.json has every setting. Add the reasons for the choice."),
        "12e": (SUPPLIED, "Methods"),
        "13": (
            PARTLY,
            "Methods give any threshold that was aimed at a sensitivity. Add any sampling by outcome.",
        ),
        "15": (SUPPLIED if view.asked and models else PARTLY, ", ".join(filter(None, ["Methods", models]))),
        "18f": (PARTLY, "Methods give the version and seed. Add the study file."),
        "20a": (SUPPLIED, at("flow")),
        "20b": (PARTLY, f"{at('findings')}. Add demographics that are not findings."),
        "21": (SUPPLIED, at("flow", "groups")),
        "23a": (SUPPLIED, at("accuracy", "risks", "predictive", "subgroups")),
    }
    optional = {
        "5b": (cohort["dates"], SUPPLIED, "Methods"),
        "6a": (cohort["centres"], PARTLY, "Methods count the centres. Add what and where they are."),
        "10": (at("size"), PARTLY, f"{at('size')}, worked out afterwards. Add how the size came about."),
        "12b": (models, PARTLY, f"{models}. Add the coding for any other method."),
        "14": (at("subgroups"), PARTLY, f"{at('subgroups')}. Add the approach and its reasons."),
        "16": (external, PARTLY, f"{at('differences')}. Add setting, eligibility and definitions."),
        "22": (models, SUPPLIED if view.lead["model"] else PARTLY, f"{models}. Add any terms of use."),
        "27a": (at("assessed"), PARTLY, f"{at('assessed')}. Add what users should do."),
        "12d": (view.protocol == "centres", SUPPLIED, "Methods"),
        "12f": (at("recalibration"), SUPPLIED, "Methods"),
        "12g": (view.group, SUPPLIED, "Methods"),
        "20c": (external, SUPPLIED, at("differences")),
        "23b": (view.protocol == "centres", SUPPLIED, at("groups", "pooled", "forest")),
        "24": (at("recalibration"), SUPPLIED, at("recalibration")),
    }
    given |= {item: (status, where) for item, (applies, status, where) in optional.items() if applies}
    if view.group is None:
        given |= dict.fromkeys(
            ("12f", "12g", "16", "20c", "24"), (IDLE, "There was no separate set to test on.")
        )
    if external:
        given |= dict.fromkeys(
            ("9a", "12a", "12b", "12c"), (IDLE, "No model was developed. Cite its development.")
        )
    return given
