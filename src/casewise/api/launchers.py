"""Files that start casewise without a terminal: a launcher to double-click, and a service file.

Each runs this very Python, by its whole path, so the file can be moved. Each format has its own quoting.
"""

import getpass
import plistlib
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import escape

from casewise.errors import InputError
from casewise.output.files import staged

_SYSTEMD = """\
[Unit]
Description=casewise
Wants=network-online.target
After=network-online.target

[Service]
User={user}
ExecStart={command}
KillSignal=SIGINT
Restart=always
RestartSec=10
NoNewPrivileges=true

[Install]
WantedBy=multi-user.target
"""
# The trigger repeats, so a server that has stopped is started again. One that is running is left alone.
_WINDOWS_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><BootTrigger><Repetition><Interval>PT1M</Interval></Repetition></BootTrigger></Triggers>
  <Principals>
    <Principal id="Owner"><UserId>{user}</UserId><LogonType>S4U</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Owner">
    <Exec><Command>"{program}"</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


def write_launcher(arguments: Sequence[str], name: str, folder: Path, system: str = sys.platform) -> Path:
    """`arguments` are those of a casewise command. Its window stays open, and closing that stops it."""
    command, title = _command(arguments), f"Start casewise {_plain(name)}".strip()
    if system == "win32":
        # Within quotes only % is special, once ! is turned off. A last \ would escape the closing quote.
        words = (re.sub(r"(\\+)$", r"\1\1", word).replace("%", "%%") for word in command)
        line = " ".join(f'"{word}"' for word in words)
        lines = [
            "@echo off",
            "setlocal DisableDelayedExpansion",
            "chcp 65001 >nul",
            line,
            "if errorlevel 1 pause",
        ]
        return _write(folder / f"{title}.cmd", "\r\n".join([*lines, ""]).encode())
    if system == "darwin":
        return _write(
            folder / f"{title}.command", f"#!/bin/sh\nexec {shlex.join(command)}\n".encode(), runs=True
        )
    # The shell keeps the window open after a fault. It also runs a Python whose path has a %, as GLib won't.
    waiting = ["/bin/sh", "-c", '"$@" || read -r _', "casewise", *command]
    quoted = ('"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"' for word in waiting)
    line = " ".join(quoted).replace("\\", "\\\\").replace("%", "%%")
    entry = f"[Desktop Entry]\nType=Application\nName={title}\nExec={line}\nTerminal=true\n"
    return _write(folder / f"{title}.desktop", entry.encode(), runs=True)


def write_service(arguments: Sequence[str], name: str, folder: Path, system: str = sys.platform) -> Path:
    """It starts the command with the computer, as the present user, and again whenever it stops."""
    command, user = _command(arguments), getpass.getuser()
    label = "-".join(["casewise", *re.findall(r"[A-Za-z0-9]+", name)])
    if system == "win32":
        if odd := [word for word in command if "%" in word or "$(" in word]:
            raise InputError("Windows would read part of {word!r} as a variable. Rename it.", odd[0])
        program, rest = escape(command[0]), escape(subprocess.list2cmdline(command[1:]))
        task = _WINDOWS_TASK.format(user=escape(user), program=program, arguments=rest)
        return _write(folder / f"{label}.xml", task.encode("utf-16"))
    if system == "darwin":
        job = {"Label": label, "UserName": user, "ProgramArguments": command, "KeepAlive": True}
        return _write(folder / f"{label}.plist", plistlib.dumps(job))
    # A shell hands over to it, because systemd refuses a program whose own path has a quote or a backslash.
    handing = ["/bin/sh", "-c", 'exec "$@"', "casewise", *command]
    quoted = ('"' + re.sub(r'(["\\])', r"\\\1", word) + '"' for word in handing)
    line = " ".join(quoted).replace("%", "%%").replace("$", "$$")
    return _write(folder / f"{label}.service", _SYSTEMD.format(user=user, command=line).encode())


def _command(arguments: Sequence[str]) -> list[str]:
    command = [sys.executable, "-P", "-m", "casewise", *arguments]  # -P: import nothing from the folder
    if odd := [word for word in command if re.search("[\x00-\x1f\x7f\ud800-\udfff]", word)]:
        raise InputError("{word!r} has a character that a launcher cannot hold. Rename it.", odd[0])
    return command


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[\w-]+", name))[:60]


def _write(file: Path, content: bytes, runs: bool = False) -> Path:
    with staged(file.parent) as scratch:
        (scratch / file.name).write_bytes(content)
    if runs:
        with suppress(OSError):  # a memory stick may have no permissions to set
            file.chmod(0o700)
    return file
