"""Finds the templates that a clinic's page can show: in Python, in pages, in scripts and in the forms."""

import ast
import inspect
import json
import pkgutil
import re
from collections import defaultdict
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

from jinja2 import Environment, nodes

import casewise
from casewise.catalogue import CATALOGUE
from casewise.errors import CasewiseError
from casewise.notices import CONTEXT, PLURAL
from casewise.reading.forms.words import every_phrase

PACKAGE = Path(casewise.__file__).parent
PAGES = ("web/templates", "web/static", "api/clinic")
FIELD = re.compile(r"\{[^{}|]*\}")
_IN_SCRIPT = re.compile(r'(?<![\w.])(?<!function )_\(\s*("(?:[^"\\]|\\.)*")?')


@cache
def makers():
    """The names that take the arguments of a `Notice`."""
    for module in pkgutil.walk_packages(casewise.__path__, "casewise."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    errors = [CasewiseError]
    for error in errors:
        errors += error.__subclasses__()
    plain = (error.__name__ for error in errors if "told" in inspect.signature(error).parameters)
    return {"Notice", "Place", "phrase", "warn", "done", "Message", *plain}


def calls_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and node.args:
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if name == "abort" and node.args[1:]:  # Flask's, whose first argument is the status
                yield ast.copy_location(ast.Call(node.func, node.args[1:], node.keywords), node)
            elif name in makers():
                yield node


def literals(node):
    """The texts that an argument may be."""
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def in_python(tree):
    """A `remedy` is for Python and the terminal, which are in English."""
    for call in calls_in(tree):
        for node in (call.args[0], *(word.value for word in call.keywords if word.arg == "on_page")):
            yield from (text for text in literals(node) if text not in CATALOGUE)


def calls_in_page(source):
    calls = Environment().parse(source).find_all(nodes.Call)
    return [call for call in calls if isinstance(call.node, nodes.Name) and call.node.name == "_"]


def page_literals(node):
    if isinstance(node, nodes.CondExpr):
        return page_literals(node.expr1) + page_literals(node.expr2)
    if not isinstance(node, nodes.Const):
        raise ValueError(f"Line {node.lineno}: _() needs a literal template.")
    return [node.value]


def in_page(source):
    return [text for call in calls_in_page(source) for text in page_literals(call.args[0])]


def in_script(source):
    found = _IN_SCRIPT.findall(source)
    if not all(found):
        raise ValueError("_() needs a literal template in double quotes.")
    return [*map(json.loads, found)]


class Module:
    """The top-level statements of a file, and what its imports name."""

    def __init__(self, path):
        self.file = path.relative_to(PACKAGE).as_posix()
        self.name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        tree = ast.parse(path.read_bytes())
        self.statements = defaultdict(list)  # by the name that they define
        for statement in tree.body:
            targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
            stored = [
                node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
            ]
            for name in [statement.name] if hasattr(statement, "name") else stored:
                self.statements[name].append(statement)
        package = self.name if path.stem == "__init__" else self.name.rpartition(".")[0]
        self.imports = {
            alias.asname or alias.name: (
                resolve_name("." * node.level + (node.module or ""), package),
                alias.name,
            )
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }


def reachable_from_clinic():
    """Each function, class and constant that the clinic's routes name, or that those name in turn.

    The methods count too, since they are loaded by name. Set-up, reports and the command line are left.
    """
    modules = {module.name: module for module in map(Module, sorted(PACKAGE.rglob("*.py")))}
    roots = [own for own in modules.values() if re.match(r"web/(app|tablet_switch).py|methods/", own.file)]
    waiting, seen = [(own.name, name) for own in roots for name in own.statements], set()
    while waiting:
        home, name = place = waiting.pop()
        if place in seen or home not in modules:
            continue
        seen.add(place)
        module = modules[home]
        if whole := modules.get(f"{home}.{name}"):
            waiting += [(whole.name, own) for own in whole.statements]
        if name in module.imports:
            waiting.append(module.imports[name])
        for statement in module.statements.get(name, ()):
            waiting += [(home, node.id) for node in ast.walk(statement) if isinstance(node, ast.Name)]
            yield module.file, statement


def _found():
    for file, statement in reachable_from_clinic():
        yield from ((file, text) for text in in_python(statement))
    for path in (path for folder in PAGES for path in (PACKAGE / folder).rglob("*")):
        if extract := {".html": in_page, ".js": in_script}.get(path.suffix):
            file = path.relative_to(PACKAGE).as_posix()
            try:
                yield from ((file, text) for text in extract(path.read_text(encoding="utf-8")))
            except ValueError as fault:
                raise ValueError(f"{file}: {fault}") from None
    yield from (("reading/forms", text.notice.code) for text in every_phrase())


def has_words(template):
    return any(map(str.isalpha, FIELD.sub("", PLURAL.sub(r"\1\2", CONTEXT.sub("", template)))))


@cache
def templates():
    """The files of each template, in the order of the files. One with no words needs no translation."""
    files = defaultdict(dict)
    for file, text in sorted(
        _found(), key=lambda pair: (pair[0], pair[1] if pair[0].endswith(".py") else "")
    ):
        if has_words(text):
            files[text][file] = None
    return {text: [*own] for text, own in files.items()}
