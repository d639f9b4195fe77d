"""A validation's findings in a few plain sentences."""

from collections.abc import Mapping
from typing import Any

from casewise.cases.text import counted
from casewise.report.formats import decimal, interval, per_cohort, percent, value
from casewise.validation.comparisons import is_clear

Results = Mapping[str, Any]

WORTH_TELLING = 0.005  # a smaller lead of another method is left to the tables


def opening(results: Results) -> list[str]:
    """A short paragraph each: the first method, each comparator, the other methods, and the fine print."""
    name, lead = next(iter(results["methods"].items()))
    two_sided = results["cohort"]["positive"] is not None
    paragraphs = [(_found_and_missed if two_sided else _right_and_wrong)(results, name, lead)]
    paragraphs += [_verdict(results, name, comparator) for comparator in results["comparators"]]
    return [paragraph for paragraph in (*paragraphs, _rivals(results, name), _basis(results)) if paragraph]


def _tally(results: Results, entry: Results, class_counts: Mapping[str, int]) -> dict[str, int]:
    """Whole cases, as if each had been held out once."""
    at = list(class_counts).index(results["cohort"]["positive"])
    rows, n_classes = per_cohort(entry["confusion"], class_counts), len(class_counts)
    ill, well = rows[at], [sum(column) for column in zip(*rows[:at], *rows[at + 1 :], strict=True)]
    counts = {"ill": sum(ill), "found": ill[at], "ill_unanswered": sum(ill[n_classes:])}
    counts |= {"well": sum(well), "alarms": well[at], "well_unanswered": sum(well[n_classes:])}
    return {key: round(count) for key, count in counts.items()}


def _with_interval(measure: str, entry: Results) -> str:
    return f"{measure} {value(entry[measure])}, 95% interval {interval(entry[measure])}"


def _found_and_missed(results: Results, name: str, lead: Results) -> str:
    positive, n = results["cohort"]["positive"], _tally(results, lead, results["cohort"]["classes"])
    sentences = [f"No {positive} case was tested, so the sensitivity is not known."]
    if n["ill"]:
        missed = max(0, n["ill"] - n["found"] - n["ill_unanswered"])
        rest = f" and missed {missed:,}"
        if n["ill_unanswered"]:
            rest = f", missed {missed:,} and gave no answer for {n['ill_unanswered']:,}"
        sentences = [
            f"Of {counted(n['ill'], f'{positive} case')}, {name} found {n['found']:,}{rest} "
            f"({_with_interval('sensitivity', lead)})."
        ]
        if asked := results["settings"]["methods"][name].get("sensitivity"):
            sentences.append(f"It had been asked to find {asked * 100:g}%.")
    if n["well"]:
        sentences.append(
            f"It raised {counted(n['alarms'], 'false alarm')} among the {counted(n['well'], 'other case')} "
            f"({_with_interval('specificity', lead)})."
        )
    else:
        sentences.append("No other case was tested, so the specificity is not known.")
    if unanswered := n["ill_unanswered"] + n["well_unanswered"]:
        referred = n["ill_unanswered"] and lead["if_referred"]["sensitivity"]
        sentences.append(
            f"It gave no answer for {counted(unanswered, 'case')} in all, which counts against it"
            + (f"; referring them all would make the sensitivity {value(referred)}." if referred else ".")
        )
    return " ".join(sentences)


def _right_and_wrong(results: Results, name: str, lead: Results) -> str:
    cases = results["cohort"]["cases"]
    found = {
        label: figures["sensitivity"] for label, figures in lead["classes"].items() if figures["sensitivity"]
    }
    hardest = min(found, key=lambda label: found[label]["value"])
    text = (
        f"Of {counted(cases, 'case')}, {name} named the right class for "
        f"{round(lead['accuracy']['value'] * cases):,} ({_with_interval('accuracy', lead)}). "
        "Always naming the commonest class would be right for "
        f"{percent(max(results['cohort']['classes'].values()) / cases)}."
    )
    if found[hardest]["value"] < 1:
        text += f" It did worst on the class {hardest}, finding {value(found[hardest])} of those cases."
    if unanswered := round(cases * (1 - lead["counts"]["answered"] / sum(lead["counts"].values()))):
        text += f" It gave no answer for {counted(unanswered, 'case')}, and these count against it."
    return text


def _verdict(results: Results, name: str, rival: str) -> str:
    comparator = results["comparators"][rival]
    test = comparator["against"][name]
    if test["accuracy"] is None:
        return f"No tested case has a call from {rival}, so there is nothing to compare."
    text = {
        "better": f"That is better than {rival}",
        "worse": f"That is worse than {rival}",
        "too close to tell": f"Against {rival} it is too close to tell",
    }[test["verdict"]]
    if results["cohort"]["positive"] is None:
        return f"{text}, which was right for {value(comparator['accuracy'])} of the cases."
    n = _tally(results, comparator, comparator["cases"])
    text += f": {rival}" if test["verdict"] == "too close to tell" else ", which"
    text += (
        f" found {n['found']:,} of {n['ill']:,} "
        f"with {counted(n['alarms'], 'false alarm')} among {n['well']:,}."
    )
    if unanswered := n["ill_unanswered"] + n["well_unanswered"]:
        text += f" {rival} gave no answer for {counted(unanswered, 'case')}, which counts against it."
    if matched := test["at_its_sensitivity"]:
        doubt = "" if is_clear(matched["difference"]) else ", a difference that could be chance"
        text += (
            f" Set to find as many, {name} has a specificity of {percent(matched['specificity'])} against "
            f"{value(comparator['specificity'])}{doubt}."
        )
        if test["verdict"] != "worse" and is_clear(test["sensitivity"]) and test["sensitivity"]["value"] < 0:
            text += f" As it is set now, though, {name} misses more: ask it for a higher sensitivity."
    return text


def _rivals(results: Results, name: str) -> str:
    """Where the first method is not the best of those tried."""
    methods = results["methods"]
    measures = ("sensitivity", "auroc") if results["cohort"]["positive"] is not None else ("accuracy",)
    sentences = []
    for measure in (measure for measure in measures if methods[name][measure]):
        values = {other: entry[measure]["value"] for other, entry in methods.items() if entry[measure]}
        best, spell = max(values, key=values.__getitem__), decimal if measure == "auroc" else percent
        if values[best] - values[name] >= WORTH_TELLING:
            did = {
                "sensitivity": "found more",
                "auroc": "ranked the cases better",
                "accuracy": "was right more often",
            }
            sentences.append(
                f"{best} {did[measure]} ({'AUROC' if measure == 'auroc' else measure} {spell(values[best])} "
                f"against {spell(values[name])})"
            )
    return f"Of the other methods, {' and '.join(sentences)}." if sentences else ""


def _origin(development: Results) -> str:
    text = f"The model learned from {development['cases']:,} cases, and was tested here unchanged."
    if "casebook" in development:
        text += f" It is revision {development['revision']} of {development['casebook']}."
    at_home = development.get("cross_validated", {})
    figures = [
        f"{key} {value(at_home[key])}"
        for key in ("sensitivity", "specificity", "accuracy")
        if at_home.get(key)
    ]
    return f"{text} Cross-validation on its own cases gave {', '.join(figures)}." if figures else text


def _basis(results: Results) -> str:
    settings = results["settings"]
    if settings["protocol"] == "external":
        return _origin(results["development"])
    unit = "patient" if results["cohort"]["by_patient"] else "case"
    text = f"Each answer came from a model that had not seen that {unit}"
    if settings["protocol"] == "splits":
        text += f"; counts are scaled from {counted(settings['repeats'], 'random split')}"
    elif settings["repeats"] > 1:
        text += f"; counts are averages over {settings['repeats']} repeats"
    return f"{text}. Another unit's cases may give other figures."
