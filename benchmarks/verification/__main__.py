"""Whether the track record holds in simulated clinics, where most lesions are never verified."""

import click

from benchmarks.verification.clinics import EFFECTS, Clinic, study
from casewise.cli.console import show_table

MANY_EACH = Clinic(patients=200, lesions_each=5, followed=1)
CLINICS = {
    "170 lesions, 30% followed up": Clinic(patients=100),
    "1,000 lesions, none followed up": Clinic(followed=0),
    "1,000 lesions, 30% followed up": Clinic(),
    "1,000 lesions, 90% followed up": Clinic(followed=0.9),
    "5,000 lesions, 30% followed up": Clinic(patients=3000),
    "5,000 lesions, the harmless-looking 30% followed up": Clinic(patients=3000, follows_worry=-3),
    "1,000 lesions, all verified": Clinic(followed=1),
    "1,000 lesions, all verified, 5 a patient": MANY_EACH,
}


@click.command(help=__doc__)
@click.option("--draws", default=1000, help="Clinics for each row.")
def main(draws: int) -> None:
    studies = {name: study(clinic, draws) for name, clinic in CLINICS.items()}
    studies["The same, with no patient recorded"] = study(MANY_EACH, draws, knows_patients=False)
    for columns in (
        ("true", "among verified", "low", "high", "sensitivity", "at least", "at least holds"),
        ("specificity", *EFFECTS),
    ):
        rows = [(name, *(f"{own[column]:.1%}" for column in columns)) for name, own in studies.items()]
        show_table(("Clinic", *columns), rows)


if __name__ == "__main__":
    main()
