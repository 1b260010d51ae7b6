"""Carrying out a Dockerfile without Docker. A folder stands for each stage's file system."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from string import Template

_ABSOLUTE_PATH = re.compile(r"(?<![^\s=])(?=/)")
# Users are not made, and so all that is made belongs to whoever runs the test.
_ABOUT_USERS = re.compile(r"useradd [^&]*&&|-o \w+")
# A new environment borrows pip, which would take longer to install than all else here.
_PYTHON = f"""#!/bin/sh -e
python={shlex.quote(os.path.realpath(sys.executable))}
[ "$1 $2" = "-m venv" ] || exec "$python" "$@"
"$python" "$@" --without-pip
echo "exec '$3/bin/python' -m pip" '"$@"' > "$3/bin/pip"
chmod +x "$3/bin/pip"
"""


def copy_context(source, target):
    """What `.dockerignore` leaves of a folder. The last pattern that matches a path decides."""

    def rule(line):
        pattern = re.escape(line.removeprefix("!"))
        pattern = pattern.replace(r"\*\*/", "(.*/)?").replace(r"\*", "[^/]*")
        return re.compile(f"{pattern}(/.*)?"), not line.startswith("!")

    rules = [rule(line) for line in _lines(source / ".dockerignore")]

    def is_ignored(path):
        name = path.relative_to(source).as_posix()
        return next((ignored for pattern, ignored in rules[::-1] if pattern.fullmatch(name)), False)

    def ignored(folder, names):
        return [name for name in names if is_ignored(Path(folder, name))]

    return shutil.copytree(source, target, ignore=ignored)


class Image:
    """Each instruction is a method, so one that is not known here fails the build."""

    def __init__(self, dockerfile, context, folder, env):
        self.root, self.command = folder / "root", None
        self._context, self._folder, self._stage = context, folder, None
        self._base_env = env | _base_image(folder / "base")
        for line in _lines(dockerfile):
            instruction, _, arguments = line.partition(" ")
            getattr(self, f"_{instruction.lower()}")(arguments)

    def _from(self, arguments):
        base, _, name = arguments.partition(" AS ")
        assert base.startswith("python:")
        # All stages are built in one place, since a virtual environment knows its own path.
        if self._stage:
            self.root.rename(self._folder / self._stage)
        self.root.mkdir()
        self._stage, self.workdir, self.env = name, self.root, dict(self._base_env)

    def _run(self, command):
        command = self._rooted(_ABOUT_USERS.sub("", command))
        options = {"cwd": self.workdir, "env": self.env, "capture_output": True, "text": True}
        done = subprocess.run(command, shell=True, timeout=300, **options)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"

    def _copy(self, arguments):
        stage, source, target = re.fullmatch(r"(?:--from=(\S+) )?(\S+) (\S+)", arguments).groups()
        source = (self._folder / stage if stage else self._context) / source.lstrip("/")
        target = self.workdir / self._rooted(target)
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)

    def _workdir(self, path):
        self.workdir /= self._rooted(path)
        self.workdir.mkdir(parents=True, exist_ok=True)

    def _env(self, arguments):
        pairs = (pair.split("=", 1) for pair in shlex.split(self._rooted(arguments)))
        self.env |= {name: Template(value).substitute(self.env) for name, value in pairs}

    def _cmd(self, arguments):
        self.command = json.loads(arguments)

    def _user(self, _):
        pass

    _expose = _user

    def _rooted(self, text):
        return _ABSOLUTE_PATH.sub(str(self.root), text)


def _base_image(folder):
    """The environment of a Python that has all our dependencies, so that pip needs no index."""
    for part in "bin", "packages":
        (folder / part).mkdir(parents=True)
    (folder / "bin/python").write_text(_PYTHON)
    (folder / "bin/python").chmod(0o755)
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "qreuse" not in package.name:
            (folder / "packages" / package.name).symlink_to(package)
    return {
        "PATH": f"{folder / 'bin'}:{os.defpath}",
        "PYTHONPATH": str(folder / "packages"),
        "PIP_NO_INDEX": "1",
        # To pip, 0 means that it is not to isolate the build.
        "PIP_NO_BUILD_ISOLATION": "0",
        "PIP_COMPILE": "0",
    }


def _lines(file):
    lines = (line.strip() for line in file.read_text().replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
