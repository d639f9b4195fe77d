"""Finding cases and rules by what is typed: conditions as rule files write them, classes, and words.

A count that looks right and is wrong does harm, so each term says how it was read, or is refused.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, wraps
from typing import ParamSpec

import numpy as np
from lark import Lark

from casewise.cases.cases import Cases, Label
from casewise.cases.findings import Column, Finding, FindingTable
from casewise.cases.text import find, spelling_key, suggestion
from casewise.diagnosis.names import Names
from casewise.errors import InputError
from casewise.notices import PAGE, Front, Notice
from casewise.reading.cohort import Cohort
from casewise.reading.sheet import Cells
from casewise.rules.conditions import Condition, Rule, spelled
from casewise.rules.spoken import PHRASE, SIGNS, in_english
from casewise.rules.syntax import language, parse, read_condition

MOST_TERMS, MOST_CHARACTERS = 20, 1000
_ADVICE = Notice(
    "Write conditions like “size > 6”, “site = back” or “site in (back, face)”, with commas between."
)
_GROUPED = r'"[^"]*"|“[^”]*”|\([^()]*\)|\{[^{}]*\}|(?<=\d),(?=\d)'
_SIGN = r"[<>!=]=|<>|[=<>≤≥≠]"
_COMPARED = re.compile(rf"(.+?)\s*({_SIGN})\s*(.*)")
_WORDED = re.compile(rf"{PHRASE.pattern}|(?<=\s)(?:not in|in|has|lacks)\b", re.IGNORECASE)
_EITHER = r"\s+n?or\s+"
_RANGE = re.compile(r"([-+\d.,]+)\s*(<=?|≤)\s*(.+?)\s*(<=?|≤)\s*([-+\d.,]+)")

Terms = ParamSpec("Terms")


@dataclass(frozen=True)
class Found:
    positions: np.ndarray
    readings: Sequence[Notice]  # how each term was understood
    refusal: Notice | None = None


def _refusing(search: Callable[Terms, Found]) -> Callable[Terms, Found]:
    @wraps(search)
    def attempt(*arguments: Terms.args, **settings: Terms.kwargs) -> Found:
        try:
            return search(*arguments, **settings)
        except InputError as fault:
            return Found(np.arange(0), [], fault.notice)

    return attempt


@_refusing
def find_cases(cohort: Cohort, names: Names, words: str, front: Front = PAGE) -> Found:
    """The cases that meet every term. They may name any column, and not only findings."""
    cases, outcome = cohort.cases, cohort.study.outcome.column
    sheet = cohort.sheet.take(cohort.rows - 1)
    names = replace(names, values={**names.values, outcome: names.outcomes}).worded(front)
    reader = _TermReader(cases, names, sheet.names, front)
    met, readings = np.ones(len(cases), dtype=bool), []
    for term in reader.terms(words):
        name, sign, value = reader.parts(term) or (None, "=", term)
        is_class = name in (None, outcome) and SIGNS.get(sign, sign) in ("=", "!=")
        if is_class and (label := reader.label(value)) is not None:
            counts = SIGNS.get(sign, sign) == "="
            met &= (cases.outcomes == cases.classes.index(label)) == counts
            readings.append(
                Notice(
                    "the outcome counts as {outcome}"
                    if counts
                    else "the outcome does not count as {outcome}",
                    names.outcome(label),
                )
            )
        elif name is None:
            starts = reader.word(term)
            labels = {**names.values, outcome: {**names.outcomes, **cohort.study.outcome.labels}}
            hits = {column: _where(sheet[column], starts, labels.get(column, {})) for column in sheet.names}
            columns = [names.finding(column) for column, rows in hits.items() if rows.any()]
            if not columns:
                raise InputError("No case has a word that starts with {term!r}. {advice}", term, _ADVICE)
            met &= np.any(list(hits.values()), axis=0)
            readings.append(Notice("a word starts with {term!r} in {columns:or}", term, columns))
        else:
            column = cases.table[name] if name in cases.table.names else _other_column(cohort, name)
            table = FindingTable((column,), cases.table.ids)
            condition = reader.condition(column, sign, value, _diagnoses(cases) if name == outcome else {})
            met &= condition.holds(table)
            readings.append(Notice.of(names.condition(condition)))
    return Found(np.flatnonzero(met), readings)


@_refusing
def find_rules(rules: Sequence[Rule], cases: Cases, names: Names, words: str, front: Front = PAGE) -> Found:
    """The rules that meet every term. One meets a condition if it asks for that, or something narrower."""
    names = names.worded(front)
    reader = _TermReader(cases, names, cases.table.names, front)
    tests, readings = [[True] * len(rules)], []
    for term in reader.terms(words):
        if parts := reader.parts(term):
            sought = reader.condition(cases.table[parts[0]], *parts[1:])
            tests.append(
                [any(_asks_for(own, sought, cases.table) for own in rule.conditions) for rule in rules]
            )
            readings.append(Notice("it asks that {condition}", names.condition(sought)))
        elif (label := reader.label(term)) is not None:
            tests.append([rule.outcome == label for rule in rules])
            readings.append(Notice("it points to {outcome}", names.outcome(label)))
        elif name := reader.column(term):
            tests.append([any(own.finding == name for own in rule.conditions) for rule in rules])
            readings.append(Notice("it tests {finding}", names.finding(name)))
        else:
            starts = reader.word(term)
            tests.append([any(starts(names.condition(own)) for own in rule.conditions) for rule in rules])
            readings.append(Notice("a word in its conditions starts with {term!r}", term))
    return Found(np.flatnonzero(np.all(tests, axis=0)), readings)


@dataclass(frozen=True)
class _TermReader:
    """Takes names, labels and values as people type them, and puts them in the condition language."""

    cases: Cases
    names: Names
    columns: Sequence[str]
    front: Front

    def terms(self, words: str) -> list[str]:
        if len(words) > MOST_CHARACTERS:
            raise InputError("A search may have at most {most:,} characters.", MOST_CHARACTERS)
        columns = [*self.columns, *map(self.names.finding, self.columns)]
        outcomes = [
            *self.cases.classes,
            *(self.cases.diagnoses.words if self.cases.diagnoses is not None else ()),
        ]
        values = [word for column in self.cases.table for word in self._values(column)]
        values += [*map(str, outcomes), *map(self.names.outcome, outcomes)]
        words, known = in_english(words, self.front, columns, values), [*columns, *values]
        terms: list[str] = []
        for term in _split(re.sub(r"(?i)^\s*if\s+", "", words), r",|\s+(?:and|then)\s+", known):
            # "site is back, face or arm" is one term.
            lists = [at for at, earlier in enumerate(terms) if PHRASE.search(earlier)]
            is_last = lists and len(_split(term, _EITHER, known)) > 1 and not self.parts(term)
            start = lists[-1] if is_last else len(terms)
            terms[start:] = [", ".join([*terms[start:], term])]
        if len(terms) > MOST_TERMS:
            raise InputError("Search for at most {most} things at once.", MOST_TERMS)
        return [part for term in terms for part in _without_range(term)]

    def column(self, typed: str) -> str | None:
        by_label = {self.names.finding(name): name for name in self.columns}
        return _pick(typed, by_label | {name: name for name in self.columns})

    def label(self, typed: str) -> Label | None:
        classes = self.cases.classes
        return _pick(typed, {self.names.outcome(c): c for c in classes} | {str(c): c for c in classes})

    def parts(self, term: str) -> tuple[str, str, str] | None:
        """The column, operator and value of a condition; None for a term that is no condition."""
        compared = _COMPARED.fullmatch(term)
        if compared and (name := self.column(compared[1])):
            return name, {"==": "=", "<>": "!=", "≠": "!="}.get(compared[2], compared[2]), compared[3]
        for found in _WORDED.finditer(term):
            if name := self.column(term[: found.start()]):
                return name, found[0].lower(), term[found.end() :].strip()
        if compared:
            raise InputError(
                "There is no column {name!r}. {hint}", compared[1], suggestion(compared[1], self.columns)
            )
        return None

    def condition(
        self, column: Column, sign: str, typed: str, groups: Mapping[str, Sequence[str]] | None = None
    ) -> Condition:
        """`sign` may be in the pages' words. In a list, the name of one of `groups` stands for its values."""
        if not typed:
            raise InputError("Give a value after {sign!r}. {advice}", sign, _ADVICE)
        values, unit = self._values(column), self.names.units.get(column.name, "")
        is_spoken = sign in SIGNS
        if is_spoken and (whole := _pick(sign.removeprefix("is") + " " + typed, values)):
            sign, typed = "is", whole  # a value such as "not seen" or "over 60"
        sign = SIGNS.get(sign, sign)
        if is_spoken and sign == "=" and len(_split(typed, _EITHER, values)) > 1:
            sign = "in"

        def word(text: str) -> str:
            number = text.removesuffix(unit).strip()
            number = re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", number) if column.kind == "number" else text
            return spelled(_pick(text, values) or _bare(number))

        subject = spelled(column.name)
        if sign == "between":
            low, _, high = typed.partition(" to under ")
            subject, sign, value = f"{word(low)} <= {subject}", "<", word(high)
        elif sign in ("in", "not in"):
            bare = re.sub(r",(?! )", ", ", re.sub(r"^\((.*)\)$", r"\1", typed))
            listed = _split(bare, f",|{_EITHER}", values)
            members = [own for text in listed for own in (groups or {}).get(_key(text), [text])]
            value = f"({', '.join(dict.fromkeys(map(word, members)))})"
        elif column.kind == "set" and sign in ("=", "!="):
            members = _split(typed.strip("{}"), rf",| \+ |{re.escape(column.finding.separator)}", values)
            if is_spoken and typed == Notice("no-members").worded(self.front) and not _pick(typed, values):
                value = "{}"
            elif len(members) == 1 and not (is_spoken or typed.startswith("{")):
                sign, value = "has" if sign == "=" else "lacks", word(members[0])
            else:
                value = f"{{{', '.join(map(word, members))}}}"
        else:
            value = word(typed)
        try:
            node = parse(_parser(), f"{subject} {sign} {value}", "The search", _ADVICE)
            return read_condition(node, FindingTable((column,), self.cases.table.ids), "The search")
        except InputError as fault:
            raise InputError(fault.notice.at(None)) from None

    def word(self, term: str) -> Callable[[str], bool]:
        """A test for the start of a word, so that `regular` does not find `irregular`."""
        if name := self.column(term):
            column = self.cases.table[name] if name in self.cases.table.names else None
            has_words = column is not None and column.kind != "number"
            known = Notice("It has {values!r}.", self._values(column)) if column and has_words else None
            raise InputError(
                "{term!r} is a column. Say which value, as in “{term} = …”. {known}", term, known
            )
        if re.match(r"(not|no)\s|.*\sor\s", term, re.IGNORECASE) and not any(
            find(term, self._values(column)) for column in self.cases.table
        ):
            raise InputError(
                "{term!r} is not understood. Name the column, and use != or in. {advice}", term, _ADVICE
            )
        pattern = re.compile(rf"(?<![^\W_]){re.escape(_key(term))}")
        return lambda text: pattern.search(_key(text)) is not None

    def _values(self, column: Column) -> dict[str, str]:
        """Each value as written, by that and by its label."""
        shown = {self.names.value(column.name, word): word for word in column.words}
        return shown | {word: word for word in column.words}


@cache
def _parser() -> Lark:
    return language("?start: condition")


def _split(text: str, between: str, whole: Iterable[str] = ()) -> list[str]:
    """Cut at each separator that is not in quotes, brackets, a number or one of the `whole` phrases."""
    phrases = sorted((phrase for phrase in whole if re.search(between, phrase)), key=len, reverse=True)
    kept = "|".join([*map(re.escape, phrases), _GROUPED])
    pattern = re.compile(rf"{kept}|(?P<cut>{between})", re.IGNORECASE)
    marked = pattern.sub(lambda found: "\0" if found["cut"] else found[0], text)
    return [part.strip() for part in marked.split("\0") if part.strip()]


def _without_range(term: str) -> list[str]:
    """The language's one range is half open. As two terms, any range will do."""
    if not (found := _RANGE.fullmatch(term)):
        return [term]
    low, above, name, below, high = found.groups()
    return [f"{name} {'>' if above == '<' else '>='} {low}", f"{name} {below} {high}"]


def _bare(text: str) -> str:
    return text[1:-1] if re.fullmatch(r"[\"“'‘][^\"“”]*[\"”'’]", text) else text


def _key(text: str) -> str:
    return spelling_key(_bare(text)).replace("_", " ")


def _pick(typed: str, options: dict[str, Label]) -> Label | None:
    return {_key(spelling): option for spelling, option in options.items()}.get(_key(typed))


def _where(cells: Cells, test: Callable[[str], bool], labels: Mapping[str, str]) -> np.ndarray:
    """The rows whose text passes the test, or the label of a word in it."""
    labelled = {spelling_key(word) for word, label in labels.items() if test(label)}

    def passes(text: str) -> bool:
        words = map(spelling_key, [text, *re.split("[;,|]", text)])
        return test(text) or (bool(labelled) and not labelled.isdisjoint(words))

    return np.array([*map(passes, cells.distinct.tolist())], dtype=bool)[cells.codes]


def _other_column(cohort: Cohort, name: str) -> Column:
    """Ids and patients may have more values than a finding may, so the cells are taken as they are."""
    if name == cohort.study.outcome.column and cohort.cases.diagnoses is not None:
        return replace(cohort.cases.diagnoses, finding=Finding(name))
    if name in cohort.subgroups.names:
        return cohort.subgroups[name]
    cells = cohort.sheet.take(cohort.rows - 1)[name]
    codes = np.where(_where(cells, bool, {}), cells.codes, -1)
    return Column(Finding(name), codes, tuple(cells.distinct.tolist()))


def _diagnoses(cases: Cases) -> dict[str, Sequence[str]]:
    """Those of each class, by the key of its name."""
    written = cases.diagnoses
    return {
        _key(str(label)): written.take(cases.outcomes == code).compacted().words
        for code, label in enumerate(cases.classes)
        if written is not None
    }


def _asks_for(own: Condition, sought: Condition, table: FindingTable) -> bool:
    if own.finding != sought.finding:
        return False
    choices = (
        [replace(own, operator="=", value=value) for value in own.value] if own.operator == "in" else [own]
    )
    return any((rows := choice.holds(table)).any() and sought.holds(table)[rows].all() for choice in choices)
