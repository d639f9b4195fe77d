"""Each launcher is run, or read back, with a stand-in for Python that writes down its arguments."""

import os
import plistlib
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from casewise import InputError
from casewise.api.launchers import write_launcher, write_service
from tests.browser import require
from tests.clinic import quick_casebook
from tests.support import run, write_study
from tests.web.tablet import until

ODD = 'Unitat d\'Àvila "2" $HOME `id` $(id) 100% %u \\n \\ ; & ! #*'
START = ["-P", "-m", "casewise"]


@pytest.fixture
def heard(tmp_path, monkeypatch):
    (python := tmp_path / ODD / "python").parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.part" && mv "$0.part" "$0.heard"\n')
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    return python.with_suffix(".heard")


def test_on_macos(tmp_path, heard):
    subprocess.run([write_launcher(["open", ODD], ODD, tmp_path, "darwin")], check=True)
    assert heard.read_text().splitlines() == [*START, "open", ODD]
    job = plistlib.loads(write_service(["serve", ODD], ODD, tmp_path, "darwin").read_bytes())
    assert (job["ProgramArguments"], job["KeepAlive"]) == ([sys.executable, *START, "serve", ODD], True)


def test_on_a_linux_desktop(tmp_path, heard):
    file = write_launcher(["open", ODD], ODD, tmp_path, "linux")
    for name in ("xdg-terminal-exec", "gnome-terminal"):  # the first that GLib looks for, by its version
        (terminal := tmp_path / name).write_text('#!/bin/sh\n[ "$1" = /bin/sh ] || shift\nexec "$@"\n')
        terminal.chmod(0o700)
    alone = {"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    alone["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
    subprocess.run([require(shutil.which("gio"), "gio"), "launch", file], check=True, env=alone)
    until(heard.exists)
    assert heard.read_text().splitlines() == [*START, "open", ODD]
    assert file.stat().st_mode & 0o777 == 0o700


def test_for_systemd(tmp_path):
    file = write_service(["serve", '/srv/Unitat d\'À "2" \\ 100% $HOME'], "Unitat d'À", tmp_path, "linux")
    assert file.name == "casewise-Unitat-d.service"
    assert r'''"serve" "/srv/Unitat d'À \"2\" \\ 100%% $$HOME"''' in file.read_text()


def test_on_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", r"C:\R&D à\python.exe")
    lines = (
        write_launcher(["open", "D:\\100% ^!(x)\\"], "unit", tmp_path, "win32").read_bytes().split(b"\r\n")
    )
    assert lines[1:3] == [b"setlocal DisableDelayedExpansion", b"chcp 65001 >nul"]
    assert lines[3].decode() == r'"C:\R&D à\python.exe" "-P" "-m" "casewise" "open" "D:\100%% ^!(x)\\"'
    task = ElementTree.parse(write_service(["serve", r"D:\R&D <à>\a"], "unit", tmp_path, "win32"))
    assert task.findtext(".//{*}Command") == r'"C:\R&D à\python.exe"'
    assert task.findtext(".//{*}Arguments") == r'-P -m casewise serve "D:\R&D <à>\a"'
    with pytest.raises(InputError, match="as a variable"):
        write_service(["serve", r"D:\%TEMP%"], "unit", tmp_path, "win32")


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("write", [write_launcher, write_service])
def test_a_line_break_in_a_path_is_refused(tmp_path, system, write):
    with pytest.raises(InputError, match="cannot hold"):
        write(["open", "unit\nExec=other"], "unit", tmp_path, system)
    assert [*tmp_path.iterdir()] == []


def test_the_command_passes_on_what_was_given_with_whole_paths(tmp_path, monkeypatch):
    casebook = quick_casebook(write_study(tmp_path, n=30))
    monkeypatch.chdir(tmp_path)
    flags = ["--network", "--port", 8443, "--cert", "a.pem", "--key", "a.key", "--allow-host", "a.example"]
    assert "has no users" in run("launcher", "unit.casewise", "--service", *flags).stderr
    casebook.accounts.add("Ada", "admin", None)
    assert run("launcher", "unit.casewise", "--service", *flags).exit_code == 0
    assert (
        f'"serve" "{casebook.path}" "--port=8443" "--network" "--cert={tmp_path}/a.pem" '
        f'"--key={tmp_path}/a.key" "--allow-host=a.example"\n'
    ) in (tmp_path / "casewise-unit.service").read_text()
    assert run("launcher", ".", "--out", "desk").exit_code == 0
    assert f'"open" "{tmp_path}"' in next(tmp_path.glob("desk/*.desktop")).read_text()
    assert "go with a casebook" in run("launcher", ".", "--network").stderr
