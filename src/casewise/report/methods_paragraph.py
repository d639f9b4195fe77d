"""The methods of a validation, written to be pasted into a paper."""

from collections.abc import Mapping
from typing import Any

from casewise.cases.text import counted
from casewise.report.formats import percent
from casewise.validation.matched import RESAMPLES
from casewise.validation.plan import TRAINING_SHARES

Results = Mapping[str, Any]

_DESCRIPTIONS = {
    "PrecedentClassifier": "nearest past cases under a distance learned by penalised logistic regression",
    "OverlapKNNClassifier": "nearest neighbours by the number of differing findings",
    "LIDClassifier": "lazy induction of descriptions",
    "EitherClassifier": "positive if any member is",
    "LazyTheoryClassifier": "rules from leave-one-out lazy induction",
    "CompactTheoryClassifier": "a short list of rules",
    "EvolvedClassifier": "a combining rule found by grammatical evolution",
    "CBRClassifier": "correlation-weighted nearest cases",
    "C45Classifier": "a C4.5 decision tree",
    "PARTClassifier": "a PART decision list",
    "LogisticClassifier": "logistic regression",
    "BayesClassifier": "naive Bayes",
}


def methods_paragraph(results: Results) -> str:
    parts = (_cases, _methods, _protocol, _measures, _comparisons)
    versions = results["versions"]
    return " ".join(sentence for part in parts for sentence in part(results)) + (
        f" The analysis used casewise {versions['casewise']} with scikit-learn {versions['scikit-learn']} "
        f"and random seed {results['settings']['seed']}."
    )


def _and(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _cases(results: Results) -> list[str]:
    cohort, study = results["cohort"], results["settings"]["study"]
    patients = f" of {counted(cohort['patients'], 'patient')}" if cohort["by_patient"] else ""
    classes = _and([f"{count:,} {label}" for label, count in cohort["classes"].items()])
    sentences = [
        f"We analysed {counted(cohort['cases'], 'case')}{patients} ({classes}), each described by "
        f"{counted(len(cohort['findings']), 'finding')}, with “{study['outcome']['column']}” as the "
        "reference standard."
    ]
    flow = cohort["flow"]
    if flow["excluded"] or flow["blank_outcome"]:
        sentences.append(
            f"Of {flow['read']:,} records, {flow['excluded']:,} were excluded for their outcome and "
            f"{flow['blank_outcome']:,} had none."
        )
    return [*sentences, "No case was left out for an unknown finding."]


def _methods(results: Results) -> list[str]:
    named = []
    aims: dict[str, list[str]] = {}
    for name, parameters in results["settings"]["methods"].items():
        inner = parameters["estimator"] if parameters["class"] == "SensitivityClassifier" else parameters
        description = _DESCRIPTIONS.get(inner["class"]) if inner else None
        named.append(f"{name} ({description})" if description else name)
        if parameters.get("sensitivity") and results["cohort"]["positive"] is not None:
            aims.setdefault(_aim(parameters), []).append(name)
    return [f"We evaluated {_and(named)}.", *(f"For {_and(names)}, {aim}." for aim, names in aims.items())]


def _aim(parameters: Results) -> str:
    text = (
        f"the training cases alone were used to aim at a sensitivity of {percent(parameters['sensitivity'])}"
    )
    if parameters.get("confidence"):
        text += (
            f", guaranteed with {percent(parameters['confidence'])} confidence by positive cases set aside"
        )
    if parameters.get("review"):
        text += f", with cases referred for review up to a specificity of {percent(parameters['review'])}"
    return text.replace(".0%", "%")


def _protocol(results: Results) -> list[str]:
    settings = results["settings"]
    if settings["protocol"] == "external":
        learned = results["development"]["cases"]
        return [f"The model, fitted on {learned:,} cases, was applied with no refitting or recalibration."]
    if settings["protocol"] == "splits":
        low, high = TRAINING_SHARES
        design = (
            f"{counted(settings['repeats'], 'stratified random split')}, with the training share drawn "
            f"between {low:.0%} and {high:.0%}"
        )
    else:
        design = f"stratified {settings['folds']}-fold cross-validation"
        design += f", repeated {settings['repeats']} times" if settings["repeats"] > 1 else ""
    together = ", keeping each patient's cases together" if results["cohort"]["by_patient"] else ""
    return [
        f"Performance was estimated by {design}{together}.",
        "All methods had the same splits, and learned everything from the training part of each.",
    ]


def _measures(results: Results) -> list[str]:
    unit = "patients" if results["cohort"]["by_patient"] else "cases"
    sentences = [
        "Measures came from the pooled held-out answers; a case without an answer counted as an error.",
        f"The 95% intervals of proportions are Wilson's, on an effective sample size found by "
        f"jackknife resampling of {unit}; repeats did not add to it.",
    ]
    if results["cohort"]["positive"] is not None:
        sentences.append(
            "Risks were assessed by the area under the ROC curve (DeLong's variance), the calibration slope "
            "and intercept, the Brier score and decision curve analysis."
        )
    if prevalence := results["settings"]["prevalence"]:
        sentences.append(f"Predictive values are given for a prevalence of {percent(prevalence)}.")
    return sentences


def _comparisons(results: Results) -> list[str]:
    sentences = []
    if results["comparators"]:
        sentences.append(
            f"Methods were compared with {_and([*results['comparators']])} on the same cases by McNemar's "
            "exact test on effective counts"
            + (
                f", and at the comparator's own sensitivity by {RESAMPLES:,} bootstrap resamples."
                if results["cohort"]["positive"] is not None
                else "."
            )
        )
    if any(method["error"]["p"] is not None for method in results["methods"].values()):
        sentences.append(
            "Errors were compared with the best single method's by the corrected resampled t-test."
        )
    return (
        [*sentences, "P values are two-sided and not adjusted for multiple comparisons."] if sentences else []
    )
