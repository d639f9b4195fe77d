"""What only an admin does: users and tokens, the audit trail, exports, and following an erasure."""

from flask import Blueprint, Response, abort, g, render_template, request, send_file
from flask.typing import ResponseReturnValue

from casewise.api.clinic.trail import action_words, mentioning
from casewise.casebook.accounts import ROLE_NAMES, Accounts
from casewise.casebook.erasing import erase_everywhere
from casewise.casebook.erasure.removal import Target
from casewise.casebook.export import export_archive
from casewise.casebook.records.events import list_events
from casewise.casebook.records.record import numbered
from casewise.cases.text import spelling_key
from casewise.errors import MachineError
from casewise.notices import Notice
from casewise.output.files import scratch_file
from casewise.web.access import acting_casebook, acting_name, for_admins
from casewise.web.account_routes import new_password
from casewise.web.base import done, flash_warnings, go_to
from casewise.web.browse_routes import searched_words, to_results
from casewise.web.language import reader
from casewise.web.layout import NUMBER, current_casebook, currently_served, paged

MOST_EVENTS = 5000  # on the page; an export has them all

routes = Blueprint("admin", __name__)


@routes.get("/users")
@for_admins
def users(new_token: str | None = None) -> ResponseReturnValue:
    if not g.user:
        return go_to("account.first_admin")
    accounts = current_casebook().accounts
    return render_template(
        "users.html", users=accounts.users(), tokens=accounts.tokens(), new_token=new_token, roles=ROLE_NAMES
    )


@routes.post("/add-user")
@for_admins
def add_user() -> ResponseReturnValue:
    name, role = request.form.get("name", ""), request.form.get("role", "")
    _accounts().add(name, role, new_password() if "password" in request.form else None)
    return _changed(Notice("Added {name} as {role}.", name, ROLE_NAMES[role]))


@routes.post("/change-user")
@for_admins
def change_user() -> ResponseReturnValue:
    accounts, name = _accounts(), request.form.get("name", "")
    if spelling_key(name) == spelling_key(g.user.name):  # so an admin always remains
        abort(400, "Ask another admin to change or remove your own account.")
    if "remove" in request.form:
        accounts.remove(name)
        return _changed(Notice("Removed {name}, who is now signed out.", name))
    if "role" in request.form:
        accounts.set_role(name, request.form["role"])
        return _changed(Notice("The role of {name} is now {role}.", name, ROLE_NAMES[request.form["role"]]))
    accounts.set_password(name, new_password())
    return _changed(Notice("Changed the password of {name}.", name))


@routes.post("/add-token")
@for_admins
def add_token() -> ResponseReturnValue:
    return users(_accounts().add_token(request.form.get("name", "")))


@routes.post("/remove-token")
@for_admins
def remove_token() -> ResponseReturnValue:
    _accounts().remove_token(request.form.get("name", ""))
    return _changed(Notice("The token is revoked."))


@routes.route("/audit-trail", methods=["GET", "POST"])
@for_admins
def events() -> ResponseReturnValue:
    if request.method == "POST":
        return to_results()
    typed = searched_words()
    with current_casebook().reading() as ledger:
        shown, paging = paged(
            list_events(ledger.database, most=MOST_EVENTS, wanted=mentioning(typed, reader()))
        )
    return render_template(
        "events.html", events=shown, paging=paging, most=MOST_EVENTS, typed=typed, action_words=action_words
    )


@routes.post(f"/erase-discarded-{NUMBER}")
@for_admins
def erase_discarded(number: int) -> ResponseReturnValue:
    with current_casebook().reading() as ledger:
        if numbered(ledger, [number]):
            abort(400, "That record was not discarded.")
    erase_everywhere(current_casebook().path, acting_name(), Target([number], None))
    done("The discarded consult's line is erased.")
    return go_to("admin.events")


@routes.post("/export")
@for_admins
def export() -> Response:
    """It is packed in a nameless file beside the casebook: not in the system's temporary folder."""
    casebook = acting_casebook()
    try:
        archive = scratch_file(casebook.path.parent)  # the response closes it
        with casebook.reading() as ledger:
            export_archive(ledger, archive)
    except OSError as fault:
        raise MachineError("Cannot pack the export beside the casebook: {cause}.", fault.strerror) from fault
    archive.seek(0)
    return send_file(archive, as_attachment=True, download_name=f"{casebook.path.stem}-export.zip")


@routes.get(f"/erasing-{NUMBER}")
@for_admins
def erasing(number: int) -> ResponseReturnValue:
    runner = currently_served().runner
    run = runner.get(f"erase-{number}")
    if run and run.active:
        return render_template("working.html", run=run)
    if run is None:
        return go_to("admin.events")
    runner.forget(run.key)  # its arguments name the patient
    flash_warnings(run.warnings)
    if run.state == "done":
        done(run.result)
        return go_to("admin.events")
    return abort(409, Notice("Not erased. {faults:sentences}", run.faults))


def _accounts() -> Accounts:
    """Only once sign-in is on. Turning it on makes an admin first, so that the owner is not locked out."""
    if not g.user:
        abort(403, "Turn on sign-in first.")
    return acting_casebook().accounts


def _changed(message: Notice) -> ResponseReturnValue:
    done(message)
    return go_to("admin.users")
