"""The items of DECIDE-AI in our own words, and which of them the track record's report supplies."""

from collections.abc import Mapping

from casewise.report.document.blocks import Row, Table
from casewise.report.validation.tripod import LEFT, PARTLY, SUPPLIED

# Arabic numbers are the guideline's items for AI, and Roman ones those for any study.
_ITEMS = {
    "1": "A title that names an early clinical evaluation and its problem",
    "I": "An abstract",
    "2": "The condition, the patients, the users and the place in care",
    "II": "The aims",
    "III": "The protocol, registration and ethical approval",
    "3": "How patients and users were enrolled, and how users were trained",
    "4": "The system: its version, training, inputs and outputs",
    "5": "The setting, and how decisions were reached in it",
    "IV": "What was measured",
    "6": "What counted as an error, and how risks were watched for",
    "7": "How the system's ease of use was studied",
    "V": "The statistics",
    "8": "Anything done for fairness or another ethical aim",
    "VI": "The part that patients took",
    "9": "What the patients and users were like, and what data were missing",
    "10": "How much it was used, and whether as meant",
    "VII": "The main results",
    "VIII": "Results in subgroups",
    "11": "Changes to the system during the study",
    "12": "Whether users agreed with it, and changed their minds",
    "13": "The errors and harms that were seen",
    "14": "Ease of use, and how users learned",
    "15": "Whether the results bear out the intended use",
    "16": "What the results say about safety",
    "IX": "Strengths and limitations",
    "17": "Access to the data and the code",
    "X": "Funding and competing interests",
}


def checklist(given: Mapping[str, tuple[str, str]]) -> Table:
    """`given` says where an item is, and what is still to be added to it."""

    def status(item: str) -> tuple[str, str]:
        if item not in given:
            return LEFT, ""
        where, lacking = given[item]
        return (PARTLY, f"{where}. Add {lacking}.") if lacking else (SUPPLIED, where)

    return Table(
        "What this report supplies, and what is left to the authors",
        ["Item", "Topic", "Status", "Where, and what to add"],
        [Row([item, topic, *status(item)]) for item, topic in _ITEMS.items()],
        "The numbers are those of DECIDE-AI (Vasey B, Nagendran M, Campbell B, et al. BMJ 2022;377:e070904), "
        "and the words are not. Submit the guideline's own checklist.",
        worded=range(4),
    )
