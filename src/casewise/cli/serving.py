"""The commands that serve the pages, and say who may sign in to them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click
from click.core import ParameterSource

from casewise.cli import options
from casewise.cli.console import progress_bar, show, show_note, show_table, show_warning

if TYPE_CHECKING:
    from casewise.casebook.casebook import Casebook


@click.command("open", short_help="Do the whole job in a browser, from a table to the consult page.")
@click.argument("folder", type=options.PATH, default=".")
@options.port(default=0, help="The port on 127.0.0.1.  [default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.jobs
def open_folder(folder: Path, port: int, no_browser: bool, jobs: int | None) -> None:
    """Set up a study, test it and make its casebook in a browser.

    Only FOLDER is read and written, by default the current one. It is made if it does not exist.
    """
    from casewise.web.workspace.app import serve_folder
    from casewise.web.workspace.doorbell import is_answered

    if not (port or no_browser) and is_answered(folder):
        return show("casewise is already open for this folder, and has opened your browser again.")

    def ready(address: str) -> None:
        show(f"casewise is open at {address} (keep this window open; Ctrl+C stops it)")

    def on_tablets(casebook: str, address: str) -> None:
        show(f"Tablets reach {casebook} at {address}")

    return serve_folder(folder, port, ready, on_tablets, browser=not no_browser, jobs=jobs)


def _address_or_all(context: click.Context, parameter: click.Parameter, address: str | None) -> bool | str:
    return address is not None and (address or True)


_SERVING = (
    options.port(default=8000, show_default=True, help="The port; 0 takes a free one."),
    click.option(
        "--network",
        is_flag=False,
        flag_value="",
        callback=_address_or_all,
        metavar="[ADDRESS]",
        help="Serve the unit's network over TLS: on this IPv4 address, or on every private one.",
    ),
    click.option("--cert", type=options.PATH, metavar="FILE", help="The hospital's certificate, as PEM."),
    click.option("--key", type=options.PATH, metavar="FILE", help="Its private key, as PEM."),
    options.repeatable(
        "--allow-host",
        "allow_hosts",
        metavar="NAME",
        help="Also answer to this Host name: the server's on the network, or as a proxy passes it on.",
    ),
    click.option(
        "--user-header", metavar="HEADER", help="Trust this header of the hospital's proxy to name the user."
    ),
    click.option(
        "--idle-minutes",
        type=click.FloatRange(0, min_open=True),
        default=30,
        show_default=True,
        metavar="N",
        help="Sign a user out after this long without use.",
    ),
)


def _serving_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_SERVING):
        command = option(command)
    return command


@click.command()
@options.casebook
@_serving_options
def serve(casebook: Casebook, **settings: Any) -> None:
    """Serve a casebook's consult page, to this computer or to the unit's network."""
    from casewise.casebook.revisions.renewal import Unfittable
    from casewise.web import server
    from casewise.web.serving.certificates import own_certificate

    def ready(address: str) -> None:
        show(f"Consult {casebook.path} at {address} (Ctrl+C stops it)")
        if settings["network"] and not settings["cert"]:
            own = own_certificate(casebook.path, str(urlsplit(address).hostname))
            show(f"  Each device must trust {own.authority}")
            show(f"  Its SHA-256 fingerprint is {own.fingerprint}")
            show("  Admin, Tablets has the QR code and the steps.")

    with progress_bar("Validating") as progress, suppress(Unfittable):  # the server tells of it, and starts
        casebook.in_use(progress)
    server.serve(casebook, ready=ready, **settings)


@click.command(short_help="Write a file that starts casewise without a terminal.")
@click.argument("target", type=click.Path(exists=True, path_type=Path), metavar="FOLDER|CASEBOOK")
@click.option("--service", is_flag=True, help="Write a service file, which starts it with the computer.")
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="Where to write it.  [default: by the casebook]"
)
@_serving_options
@click.pass_context
def launcher(context: click.Context, target: Path, service: bool, out: Path | None, **settings: Any) -> None:
    """Write a launcher to double-click, which opens FOLDER, or serves CASEBOOK with these options."""
    from casewise.api.launchers import write_launcher, write_service
    from casewise.casebook.casebook import Casebook
    from casewise.web.server import check_settings

    target, flags = target.resolve(), _flags_given(context, settings)
    if target.is_dir():
        if service or flags:
            raise click.UsageError("--service and the options of `casewise serve` go with a casebook.")
        arguments, name, folder = ["open", str(target)], target.name, out or target
    else:
        check_settings(Casebook(target), **settings)  # a fault is told now, not at tomorrow's start
        arguments, name, folder = ["serve", str(target), *flags], target.stem, out or target.parent
    write = write_service if service else write_launcher
    show(f"Wrote {write(arguments, name, folder)}")


def _flags_given(context: click.Context, settings: dict[str, Any]) -> list[str]:
    flags = []
    for option in context.command.params:
        name = str(option.name)
        if name in settings and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            for value in settings[name] if option.multiple else [settings[name]]:
                whole = value.absolute() if isinstance(value, Path) else value
                flags.append(option.opts[0] if value is True else f"{option.opts[0]}={whole}")
    return flags


@click.command()
@options.casebook
@click.option("--add", metavar="NAME", help="Add a user. The first one turns sign-in on.")
@click.option("--role", type=click.Choice(["clinician", "admin"]), help="The role of the user to add.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, and do not ask.")
@click.option("--no-password", is_flag=True, help="Add a user whom only the hospital's proxy signs in.")
@click.option("--reset", metavar="NAME", help="Give a user a new password.")
@click.option("--remove", metavar="NAME", help="Remove a user, who is signed out at once.")
@click.option(
    "--add-token", metavar="NAME", help="Print a new token, with which a record system calls /api/."
)
@click.option("--answers-only", is_flag=True, help="The new token cannot save, read or confirm consults.")
@click.option("--remove-token", metavar="NAME", help="Revoke a token.")
def users(
    casebook: Casebook,
    add: str | None,
    role: str | None,
    password_stdin: bool,
    no_password: bool,
    reset: str | None,
    remove: str | None,
    add_token: str | None,
    answers_only: bool,
    remove_token: str | None,
) -> None:
    """List or change who may sign in to a casebook's pages."""
    changes = [name for name in (add, reset, remove, add_token, remove_token) if name is not None]
    if len(changes) > 1:
        raise click.UsageError("Make one change at a time.")
    if (add is None) != (role is None):
        raise click.UsageError("--add and --role go together.")
    if answers_only and add_token is None:
        raise click.UsageError("--answers-only goes with --add-token.")
    if no_password and (add is None or password_stdin):
        raise click.UsageError("--no-password goes with --add, and without a password.")

    accounts = casebook.accounts
    if add is not None and role:
        accounts.add(add, role, None if no_password else _password(password_stdin))
        show(f"Added {add} as {role}.")
    elif reset is not None:
        accounts.set_password(reset, _password(password_stdin))
        show(f"Changed the password of {reset}.")
    elif remove is not None:
        accounts.remove(remove)
        show(f"Removed {remove}.")
    elif add_token is not None:
        show(accounts.add_token(add_token, keeps_consults=not answers_only))
        show_note("Keep this token now: it cannot be shown again.")
    elif remove_token is not None:
        accounts.remove_token(remove_token)
        show(f"Revoked the token {remove_token}.")

    users = accounts.users()
    if not changes:
        rows = [(user.name, user.role, user.added[:10]) for user in users]
        for token in accounts.tokens():
            rights = "token for /api/" if token.keeps_consults else "token for /api/, answers only"
            rows.append((token.name, rights, token.added[:10]))
        if rows:
            show_table(["Name", "Role", "Added (UTC)"], rows)
    if not users:
        show(f"{casebook.path} has no users, so it is served only on this computer, and without a sign-in.")
        if remove is not None:
            show_warning("A server that is running lets nobody in until a user is added, or it is restarted.")
    elif not any(user.is_admin for user in users):
        show_warning("No user is an admin, so nobody can correct, erase or refit from the pages.")


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
