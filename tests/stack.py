"""Real processes for tests and benchmarks: Postgres, Redis, the API and workers, on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import psycopg
import redis
from sqlalchemy import text

from service.runtime.settings import Settings
from service.store.database import Database
from tests.forking import Forked

QREUSE = str(Path(sys.executable).with_name("qreuse"))


def eventually(condition, seconds=90):
    """Poll until `condition()` is true, and return it. The limit only keeps a failure finite."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        # A long wait is one for a busy core, which eager polling would keep busier.
        time.sleep(pause := min(1.3 * pause, 0.2))
    return outcome


def free_port():
    """A port that the kernel gives to nobody else for a minute, though a server may ask for it.

    That is how long a connection lingers on the side that closed it first.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()
    return address[1]


def find_program(name):
    """Debian keeps Postgres's programs off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name)


def stop_process(process, how=signal.SIGTERM):
    if process.poll() is None:
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
    try:
        return process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        raise


class Postgres:
    def __init__(self, durable=False):
        self.port, self._durable = free_port(), durable
        self._folder = tempfile.mkdtemp(prefix="qreuse-postgres-")
        # Postgres refuses to run as root.
        self._as = {"user": "postgres" if os.geteuid() == 0 else None, "cwd": self._folder}
        if self._as["user"]:
            shutil.chown(self._folder, "postgres")
        options = [
            "--no-sync",
            "--auth=trust",
            "--username=qreuse",
            "--encoding=UTF8",
            "--no-locale",
        ]
        initdb = [find_program("initdb"), *options, self._folder]
        subprocess.run(initdb, check=True, capture_output=True, **self._as)
        self.start()

    def start(self):
        command = [find_program("postgres"), "-D", self._folder, "-k", "", "-h", "127.0.0.1"]
        command += ["-p", str(self.port), *([] if self._durable else ["-F"])]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        eventually(self._answers)

    def stop(self):
        stop_process(self.process, signal.SIGINT)

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        name = f"qreuse_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://qreuse@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.options = []
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command + self.options, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def stop(self):
        stop_process(self.process)

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Stack:
    """One deployment. Keyword arguments are settings: `auth="token"` sets QREUSE_AUTH."""

    def __init__(self, folder, postgres=None, **settings):
        self.folder, self.postgres = Path(folder), postgres
        self.redis = Redis() if postgres else None
        settings["data_dir"] = self.folder / "data"
        if postgres:
            settings |= {"database_url": postgres.new_database(), "broker_url": self.redis.url}
        self.env = {name: value for name, value in os.environ.items() if "QREUSE_" not in name}
        # An API in this process sets it, and the manual's scripts import from their own folder.
        self.env.pop("PYTHONSAFEPATH", None)
        self.env |= {f"QREUSE_{name.upper()}": str(value) for name, value in settings.items()}
        places = {name: settings.get(name) for name in ("data_dir", "database_url", "broker_url")}
        self.settings = Settings(**places)
        self.database = Database(self.settings)
        self.url = self.http = None
        self._log, self._processes = self.folder / "log.txt", []
        self._log.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._processes):
            stop_process(process)
        if self.http:
            self.http.close()
        if self.redis:
            self.redis.stop()
        self.database.engine.dispose()

    def serve(self, workers=2, *options, forked=False, **env):
        """Start `qreuse serve`, and point `url` and `http` at it."""
        start = partial(self._fork, "tests.forking:serve") if forked else self.start
        start = partial(start, "serve", "--port", 0, "--workers", workers, *options, **env)
        process, served = self._started(start, r"serving on http://\S+:(\d+)")
        self.use(f"http://127.0.0.1:{served[1]}")
        return process

    def worker(self, slots=1, *, forked=False, **env):
        start = partial(self._fork, "tests.forking:work") if forked else self.start
        start = partial(start, "worker", "--concurrency", slots, **env)
        return self._started(start, r"worker=\w+ started")[0]

    def fork_service(self, workers=2, **env):
        """The quickest to start, since its worker is beside the API instead of under it."""
        self.serve(0, forked=True, **env)
        if workers:
            self.worker(workers, forked=True, **env)

    def use(self, url):
        self.url, self.http = url, httpx.Client(base_url=url, timeout=120, trust_env=False)

    def start(self, *arguments, **env):
        with self._log.open("a") as log:
            command = [QREUSE, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env | env, stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def command(self, *arguments, stdin=None, **env):
        """Run a command to its end."""
        return subprocess.run(
            [QREUSE, *map(str, arguments)],
            env=self.env | env,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def log(self):
        return self._log.read_text()

    def sql(self, statement, **values):
        with self.database.write() as connection:
            result = connection.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    def submit(self, spec, **request):
        """Returns the experiment's path."""
        answer = self.http.post("/v1/experiments", json=spec, **request)
        assert answer.status_code == 202, answer.text
        return answer.headers["Location"]

    def get(self, path, **query):
        answer = self.http.get(path, params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def ended(self, path):
        """The experiment, once it has ended in any way."""
        eventually(lambda: self.get(path, wait=30)["finished_at"], 180)
        return self.get(path)

    def run(self, spec, **request):
        """Submit, and return the experiment's path once it has succeeded."""
        path = self.submit(spec, **request)
        experiment = self.ended(path)
        assert experiment["status"] == "succeeded", experiment
        return path

    def _fork(self, main, *arguments, **env):
        self._processes.append(Forked(main, arguments, self.env | env, self._log))
        return self._processes[-1]

    def _started(self, start, pattern):
        """The new process, and the match of the line by which it says that it is ready."""
        seen, process = len(self.log()), start()

        def found():
            assert process.poll() is None, self.log()[seen:]
            return re.search(pattern, self.log()[seen:])

        return process, eventually(found)
