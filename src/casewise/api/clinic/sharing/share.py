"""A casebook's model as two files that hold no patient."""

from dataclasses import replace
from pathlib import Path

from casewise.api.clinic.sharing.calculator import calculator
from casewise.casebook.casebook import Casebook
from casewise.casebook.records.record import Stale
from casewise.casebook.revisions.revision import Revision, revision_in_use
from casewise.errors import InputError, collected_notices
from casewise.methods.precedent import PrecedentClassifier
from casewise.notices import phrase
from casewise.output import languages
from casewise.output.files import require_writable, staged
from casewise.sharing.making import Release, fitted_alone, require_enough
from casewise.validation.run import Progress

MODEL_NAME, CALCULATOR_NAME = "model.json", "calculator.html"


def share(
    casebook: str | Path | Casebook,
    out: str | Path,
    *,
    made_by: str | None = None,
    population: str = "",
    language: str = "en",
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Release:
    """Write the model in use as model.json and calculator.html, which hold no patient's row.

    Parameters
    ----------
    casebook, out
        The casebook or its path, and the folder to write to.
    made_by, population
        The unit's name, by default the casebook's; and a sentence on who its patients were.
    language
        The calculator's, such as "es" or "ca". model.json is the same in all.
    dry_run
        Write nothing, so that what would leave can be read first.

    Returns
    -------
    What leaves and what stays behind, which `print` shows.
    """
    opened = casebook if isinstance(casebook, Casebook) else Casebook(casebook)
    require_writable(Path(out))
    languages.language(language)  # an unknown one is refused before the long work
    release = plan_release(opened, made_by, population)
    if not dry_run:
        write_release(opened, release, Path(out), language, progress)
    return release


def plan_release(casebook: Casebook, made_by: str | None = None, population: str = "") -> Release:
    model = casebook.model()  # first, as it renews an outdated revision
    revision, cohort = _in_use(casebook), casebook.learned()
    require_enough(cohort)
    if not isinstance(model, PrecedentClassifier):
        raise InputError(
            "This casebook answers by {method}, and only the method precedent can be shared.",
            revision.method,
            remedy="Change to it with {casewise refit} and {--method=precedent}.",
        )
    # A checklist or another unit's model is not this unit's to pass on, and the file has no place for one,
    # nor for photos.
    is_refitted = type(model) is not PrecedentClassifier or bool(model.builds_on or model.photo_)
    if is_refitted:
        model = fitted_alone(cohort, model.aim, revision.recipe.seed)
    with collected_notices():
        release = Release.of(cohort, model, made_by or casebook.path.stem, population)
    return replace(
        release,
        figures={} if is_refitted else revision.figures,
        prevalence=revision.prevalence,
        is_refitted=is_refitted,
        revision=revision.checksum,
    )


def release_files(
    casebook: Casebook, release: Release, language: str, progress: Progress | None = None
) -> dict[str, str]:
    """The text of each file, by its name."""
    file = release.file(progress)
    require_current(casebook, release.revision)
    return {MODEL_NAME: file.text(), CALCULATOR_NAME: calculator(file, languages.language(language))}


def write_release(
    casebook: Casebook, release: Release, out: Path, language: str, progress: Progress | None = None
) -> None:
    files = release_files(casebook, release, language, progress)
    with staged(out) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text, encoding="utf-8", newline="\n")
        note_sharing(casebook)


def require_current(casebook: Casebook, checksum: str) -> None:
    """An erasure refits the revision, and what was made before it must not leave afterwards."""
    if _in_use(casebook).checksum != checksum:
        raise Stale("The model has changed since you saw what would leave. Look at it again.")


def note_sharing(casebook: Casebook) -> None:
    with casebook.writing() as ledger:
        ledger.log("model shared", detail=phrase("trail-revision", revision_in_use(ledger.database).number))


def _in_use(casebook: Casebook) -> Revision:
    with casebook.reading() as ledger:
        number = revision_in_use(ledger.database).number
    return next(revision for revision in casebook.revisions() if revision.number == number)
