import pytest

from casewise import CasewiseWarning, validate
from tests.support import write_study

SETTINGS = {"methods": ["knn", "lid"], "folds": 3, "repeats": 1, "learning_curve": False, "jobs": 1}
RULES = '[compare.ours]\nrules = "rules.txt"\n'


@pytest.fixture
def study(tmp_path):
    (tmp_path / "rules.txt").write_text("if veil = present then melanoma")
    return write_study(tmp_path, n=80, more=RULES)


def interrupted(study, after, **changes):
    """Stop once `after` fits are done, and return how many were done at the start."""
    counts = []

    def progress(done, total):
        counts.append(done)
        if done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        validate(study, out=study.parent / "out", progress=progress, **SETTINGS | changes)
    return counts[0]


def test_takes_up_from_finished_folds_even_after_a_torn_write(study, tmp_path):
    interrupted(study, after=4)
    (journal,) = (tmp_path / "out").iterdir()
    journal.write_bytes(journal.read_bytes()[:-20])
    counts = []
    with pytest.warns(CasewiseWarning, match="3 of 6 fits"):
        validate(study, out=tmp_path / "out", progress=lambda done, _: counts.append(done), **SETTINGS)
    assert counts == [3, 4, 5, 6]
    validate(study, out=tmp_path / "whole", **SETTINGS)
    resumed, whole = (
        {f.name: f.suffix == ".docx" or f.read_bytes() for f in (tmp_path / name).rglob("*.*")}
        for name in ("out", "whole")
    )
    assert resumed == whole
    assert not [name for name in whole if name.startswith(".")]


@pytest.mark.parametrize("changes", [{"seed": 1}, {"folds": 4}, {"methods": ["lid"]}, {"sensitivity": 0.8}])
def test_a_changed_setting_starts_afresh(study, changes):
    interrupted(study, after=2)
    assert interrupted(study, after=0, **changes) == 0
    with pytest.warns(CasewiseWarning):
        assert interrupted(study, after=0, jobs=2) == 2


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("lesions.csv", "face", "back"),
        ("study.toml", 'patient = "patient"', ""),
        ("study.toml", "[compare.ours]", "[methods.knn]\nn_neighbors = 5\n[compare.ours]"),
        ("rules.txt", "present", "absent"),
    ],
)
def test_a_changed_file_starts_afresh(study, file, old, new):
    interrupted(study, after=2)
    path = study.parent / file
    path.write_text(path.read_text().replace(old, new, 1))
    assert interrupted(study, after=0) == 0


def test_a_changed_grammar_starts_afresh(study):
    settings = '[methods.evolved]\ngrammar = "mine.bnf"\npool = ["knn"]\npopulation = 20\nn_runs = 1\n'
    study.write_text(study.read_text() + settings + "generations = 2\n")
    grammar = "<rule> ::= if <prob> >= 0.5 then <class> else <class> endif\n"
    (study.parent / "mine.bnf").write_text(grammar)
    interrupted(study, after=1, methods=["evolved"])
    with pytest.warns(CasewiseWarning):
        assert interrupted(study, after=0, methods=["evolved"]) == 1
    (study.parent / "mine.bnf").write_text(grammar.replace("0.5", "0.4"))
    assert interrupted(study, after=0, methods=["evolved"]) == 0


def test_another_version_starts_afresh(study, monkeypatch):
    interrupted(study, after=2)
    monkeypatch.setattr("casewise.validation.provenance.__version__", "99")
    assert interrupted(study, after=0) == 0
