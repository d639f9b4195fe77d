"""Keeps the catalogues in step with the source. docs/languages.md says how: `python -m tools.translate`."""

import re
from collections import Counter
from gettext import c2py
from string import Formatter

import click
from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from casewise.notices import CONTEXT, PLURAL
from casewise.output.languages import FOLDER, SOUND_RULES, message_id, sound_rules
from casewise.output.pages import TAG
from tools.messages import templates

HEADER = "# casewise's clinic pages. Say here who translated them, and who checked them."
_NUMBERED = re.compile(r"^(\d+) (.*)$", re.MULTILINE)
_FORMS = re.compile(r"\{([^{}]*\|[^{}]*)\}")


def read(code):
    path = FOLDER / f"{code}.po"
    if not path.exists():
        return Catalog(code.replace("-", "_"), project="casewise", header_comment=HEADER, fuzzy=False)
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def write(code, catalogue):
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / f"{code}.po").open("wb") as file:
        write_po(file, catalogue, width=10_000, include_lineno=False)


def message_for(catalogue, template):
    forms, context = message_id(template)
    message = catalogue.get(forms, context)
    return message if message and message.id == forms else None


def in_step(catalogue):
    """With each message of the source, and no other."""
    kept = {template: message_for(catalogue, template) for template in templates()}
    for message in [*catalogue][1:]:
        catalogue.delete(message.id, message.context)
    catalogue.obsolete.clear()
    for template, old in kept.items():
        forms, context = message_id(template)
        message = catalogue.add(
            forms,
            old.string if old else "" if isinstance(forms, str) else ("",) * catalogue.num_plurals,
            locations=[(file, 0) for file in templates()[template]],
            user_comments=old.user_comments if old else (),
            context=context,
        )
        message.flags = {"fuzzy"} if old and old.fuzzy else set()  # Babel takes "95% interval" for a format
    return catalogue


def forms_of(text):
    return (text,) if isinstance(text, str) else tuple(text)


def untranslated(catalogue):
    messages = ((template, message_for(catalogue, template)) for template in templates())
    return [template for template, own in messages if not own or own.fuzzy or not all(forms_of(own.string))]


def _fields(text):
    return {
        (name, style, conversion)
        for _, name, style, conversion in Formatter().parse(text)
        if name is not None
    }


def fault_in(english, translation, context=None):
    """What is wrong with one form of a translation, if anything. `english` is the message's id."""
    if (english, context) == message_id(SOUND_RULES):
        return None if sound_rules(translation) or translation == "none" else "write rules, or: none"
    if PLURAL.search(translation) or CONTEXT.search(translation):
        return "it holds a {one|many} or a {#hint}"
    try:
        differing = _fields(forms_of(english)[-1]) ^ _fields(translation)
    except ValueError as fault:
        return str(fault)
    # A sentence with a plural always has its count, though the English may not show it.
    if not isinstance(english, str) and "{count}" not in english[-1]:
        differing -= {("count", "", None)}
    if differing:
        return f"these parts differ: {', '.join(sorted({name for name, _, _ in differing}))}"
    tags = TAG.findall(forms_of(english)[-1])
    if Counter(tags) != Counter(TAG.findall(translation)) or not _are_nested(TAG.findall(translation)):
        return "its tags differ"
    if tags and "<" in TAG.sub("", translation):
        return "write &lt; beside tags"
    return None


def _are_nested(tags):
    unclosed = Counter()
    for tag in tags:
        unclosed[re.match(r"</?(\w+)", tag)[1]] += -1 if tag.startswith("</") else 1
        if min(unclosed.values()) < 0:
            return False
    return True


def ill_formed(catalogue):
    """A line for each translation that would break a page, lose a part, or not be used."""
    faults = [f"{message.id!r}: it is obsolete" for message in catalogue.obsolete.values()]
    for message in [*catalogue][1:]:
        forms = forms_of(message.string)
        told = [fault_in(message.id, form, message.context) for form in forms if form]
        if message.fuzzy:
            told.append("it is fuzzy")
        if message.pluralizable and any(forms) and (len(forms) != catalogue.num_plurals or not all(forms)):
            told.append(f"it needs {catalogue.num_plurals} plural forms")
        faults += [f"{message.id!r}: {fault}" for fault in dict.fromkeys(told) if fault]
    return faults


def out_of_step(catalogue):
    """The messages that the source has dropped or moved. A script is sent those that name its file."""
    files = {message_id(template): own for template, own in templates().items()}
    return [
        message.id
        for message in [*catalogue][1:]
        if (own := files.get((message.id, message.context))) is None
        or not {file for file in own if file.endswith(".js")} <= {file for file, _ in message.locations}
    ]


def fill(catalogue, template, answer):
    """Put in a translation that has its plural forms inline. Returns what is wrong with it, if anything."""
    message = message_for(catalogue, template)
    if not message:
        return "the source no longer has it"
    # A form that only millions take, as in Spanish, is filled in from the last.
    usual = sorted({*map(c2py(catalogue.plural_expr), range(200))}) if message.pluralizable else [0]
    if any(len(forms.split("|")) != len(usual) for forms in _FORMS.findall(answer)):
        return f"it takes {len(usual)} form(s)"
    places = [usual.index(form) if form in usual else -1 for form in range(catalogue.num_plurals)]
    forms = tuple(_FORMS.sub(lambda found, at=at: found[1].split("|")[at], answer) for at in places)
    if fault := next(filter(None, (fault_in(message.id, form, message.context) for form in forms)), None):
        return fault
    message.string = forms if message.pluralizable else forms[0]
    message.flags.discard("fuzzy")
    return None


def _numbered(file):
    return {number: text.replace("\\n", "\n") for number, text in _NUMBERED.findall(file.read())}


@click.group()
def main():
    """Keep the catalogues in step with the source."""


@main.command()
@click.argument("codes", nargs=-1)
def update(codes):
    """Add the source's new messages and drop its old ones. A new code starts a catalogue."""
    for code in codes or sorted(path.stem for path in FOLDER.glob("*.po")):
        catalogue = in_step(read(code))
        write(code, catalogue)
        click.echo(f"{code}: {len(untranslated(catalogue))} of {len(catalogue)} are untranslated.")


@main.command()
@click.argument("code")
def missing(code):
    """List the untranslated messages, numbered, under the names of their files."""
    heading = None
    for number, template in enumerate(untranslated(read(code)), 1):
        if heading != (heading := templates()[template][0]):
            click.echo(f"# {heading}")
        click.echo(f"{number} {template}".replace("\n", "\\n"))


@main.command()
@click.argument("code")
@click.argument("asked", type=click.File(encoding="utf-8"))
@click.argument("answers", type=click.File(encoding="utf-8"), nargs=-1)
def merge(code, asked, answers):
    """Take in ANSWERS, whose lines are numbered as those of ASKED, which `missing` wrote."""
    catalogue, questions = in_step(read(code)), _numbered(asked)
    for number, answer in (pair for file in answers for pair in _numbered(file).items()):
        if fault := fill(catalogue, questions.get(number, ""), answer):
            click.echo(f"{number} was refused, as {fault}: {questions.get(number)}")
    write(code, catalogue)
    click.echo(f"{code}: {len(untranslated(catalogue))} of {len(catalogue)} are untranslated.")


if __name__ == "__main__":
    main()
