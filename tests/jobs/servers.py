"""Real PostgreSQL and Redis servers, on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
import redis

PATIENCE = 300  # seconds; reached only by a test that fails, but a first run must compile the kernels


def wait_for(condition, what=""):
    """Return the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what or condition}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    process = None

    def start(self):
        self.process = subprocess.Popen(
            self.command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self.user
        )
        wait_for(lambda: self.process.poll() is not None or self.answers(), f"{self.command[0]} to start")
        assert self.process.poll() is None, f"{self.command[0]} did not start"

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    stop_signal = signal.SIGINT  # it cuts every connection

    def __init__(self, programs):
        self.programs, self.port, self.password = programs, free_port(), secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="sitepred-postgres-"))
        self.user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        (self.folder / "password").write_text(self.password)
        if self.user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = [
            "-D",
            "data",
            "-U",
            "sitepred",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
        ]
        subprocess.run(
            [programs / "initdb", *options], cwd=self.folder, check=True, capture_output=True, **self.user
        )
        self.command = [programs / "postgres", "-D", "data", "-F", "-k", "", "-h", "127.0.0.1"]
        self.command += ["-p", str(self.port)]

    def url(self, database):
        return f"postgres://sitepred:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg2.OperationalError), closing(psycopg2.connect(self.url("postgres"))):
            return True

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    stop_signal = signal.SIGKILL
    user = {}

    def __init__(self, command):
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="sitepred-redis-")
        self.command = [*command, "--bind", "127.0.0.1", "--port", str(self.port)]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return self.client.ping()
