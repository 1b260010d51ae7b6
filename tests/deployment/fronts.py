"""What teams put in front of the service and of its database, as real processes on loopback."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import make_url

from tests.conftest import ROOT, require
from tests.stack import eventually, find_program, free_port, stop_process

[MANUAL] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
_NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {
        listen 127.0.0.1:%d;
        %s
    }
}
"""
# Without the reset, a session's settings would reach whoever gets it next, and hide a fault.
_PGBOUNCER = """
[databases]
* = host=127.0.0.1 port=%d user=qreuse
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_reset_query_always = 1
"""


@contextmanager
def nginx(block):
    """Yields the URL of an nginx whose one server holds this block."""
    port = free_port()
    with _running("nginx", _NGINX % (port, block), port, "-e", "stderr", "-p", ".", "-c"):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def pgbouncer(database_url):
    """Yields the URL of the same database, through a pooler in transaction mode."""
    url, port = make_url(database_url), free_port()
    with _running("pgbouncer", _PGBOUNCER % (url.port, port), port, "--quiet"):
        yield str(url.set(port=port))


@contextmanager
def _running(program, configuration, port, *options):
    require(program)
    # PgBouncer refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix=f"qreuse-{program}-") as folder:
        Path(folder, "configuration").write_text(configuration)
        if user:
            shutil.chown(folder, user)
        command = [find_program(program), *options, "configuration"]
        process = subprocess.Popen(command, cwd=folder, user=user)
        try:
            eventually(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None
            yield
        finally:
            stop_process(process)


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
