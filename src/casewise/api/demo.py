"""The whole job on a public table."""

from dataclasses import dataclass
from pathlib import Path

from casewise.api.demo_tables import write_demo_study
from casewise.api.validate import validate
from casewise.casebook.casebook import Casebook
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.validation.run import Progress, Validation


@dataclass(frozen=True)
class Demo:
    """What `demo` made.

    Attributes
    ----------
    validation : Validation
        How the methods did on held-out cases.
    casebook : Casebook
        The saved casebook, ready for consults.
    diagnosis : Diagnosis
        Its second opinion on a made-up new case.

    Examples
    --------
    >>> import casewise, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     print(casewise.demo("wdbc", folder).diagnosis.answer)
    malignant
    """

    validation: Validation
    casebook: Casebook
    diagnosis: Diagnosis


def demo(
    name: str = "wisconsin",
    out: str | Path = "casewise-demo",
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Demo:
    """Write a public table and its study into `out`, validate, save a casebook and diagnose a new case."""
    folder = Path(out)
    study = write_demo_study(name, folder)
    validation = validate(study, out=folder, jobs=jobs, progress=progress)
    casebook = Casebook.create(study, folder / "demo.casewise", replace=True, jobs=jobs, progress=progress)
    return Demo(validation, casebook, casebook.diagnose(folder / "new-cases.csv")[0])
