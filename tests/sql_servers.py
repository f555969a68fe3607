"""Throw-away PostgreSQL, MariaDB and MySQL servers, each in a temporary folder and open only to this machine."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from suites import absent, library

HOST, USER = "127.0.0.1", "tester"
PATIENCE = 120


def program(name):
    """Debian keeps the servers off an ordinary user's PATH."""
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join(folders)) or absent(name)


class Server:
    def __init__(self, folder):
        self.folder, self.password = Path(folder), secrets.token_hex()
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            self.port = probe.getsockname()[1]
        self.settings = {"cwd": folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        if os.geteuid() == 0:  # Neither server will run as root.
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self.settings |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def file(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o644)
        return self.folder / name

    def prepare(self, *command):
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, **self.settings)
        assert done.returncode == 0, done.stdout

    @contextmanager
    def running(self, command, connect, not_ready, stop):
        log, deadline = self.folder / "log", time.monotonic() + PATIENCE
        with log.open("w") as output, subprocess.Popen(command, stdout=output, **self.settings) as process:
            try:
                while True:
                    try:
                        connect().close()
                        break
                    except not_ready:
                        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                        time.sleep(0.1)
                yield connect
            finally:
                process.send_signal(stop)


@contextmanager
def postgres():
    """Gives a function that opens a connection."""
    initdb, postgres, psycopg = program("initdb"), program("postgres"), library("psycopg")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        login = [f"--username={USER}", f"--pwfile={server.file('password', server.password)}", "--auth=scram-sha-256"]
        server.prepare(initdb, "-D", "data", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", *login)
        options = [f"--listen_addresses={HOST}", f"--port={server.port}", "--unix_socket_directories=", "--fsync=off"]

        def connect():
            return psycopg.connect(
                host=HOST, port=server.port, user=USER, password=server.password, dbname="postgres", autocommit=True
            )

        with server.running([postgres, "-D", "data", *options], connect, psycopg.OperationalError, signal.SIGINT):
            yield connect


@contextmanager
def mariadb():
    """Gives a function that opens a connection."""
    install, mariadbd = program("mariadb-install-db"), program("mariadbd")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        shared = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M", "--skip-name-resolve"]
        server.prepare(install, *shared, "--skip-test-db")
        with _serving_mysql(server, [mariadbd, *shared]) as connect:
            yield connect


@contextmanager
def mysql():
    """Gives a function that opens a connection. Debian has no MySQL, and its `mysqld` is MariaDB."""
    home = Path(os.environ.get("MYSQL_PREFIX", Path(__file__).parents[1] / ".venv" / "mysql"))
    mysqld = shutil.which("mysqld", path=home / "bin") or absent("MySQL, which `make mysql` fetches,")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        # MySQL does run as root, and another user may have no way into the folder that it is installed in.
        server.settings |= dict.fromkeys(("user", "group", "extra_groups"))
        shared = [mysqld, "--no-defaults", f"--datadir={folder}/data", "--innodb-redo-log-capacity=8M"]
        shared += ["--user=root"] * (os.geteuid() == 0)
        server.prepare(*shared, "--initialize")
        with _serving_mysql(server, [*shared, "--skip-name-resolve", "--mysqlx=OFF", "--skip-log-bin"]) as connect:
            yield connect


def _serving_mysql(server, command):
    pymysql, folder = library("pymysql"), server.folder
    start = server.file(
        "start.sql",
        "CREATE DATABASE cases CHARACTER SET utf8mb4;\n"
        f"CREATE USER {USER}@localhost IDENTIFIED BY '{server.password}';\n"
        f"GRANT ALL ON cases.* TO {USER}@localhost;\n",
    )
    options = ["--skip-networking", f"--socket={folder}/socket", f"--tmpdir={folder}"]

    def connect():
        if not (folder / "socket").exists():  # The driver would leave its own end open.
            raise pymysql.OperationalError
        # By the socket, as MySQL wants a first login over TCP to be encrypted, which takes another library.
        return pymysql.connect(
            unix_socket=f"{folder}/socket", user=USER, password=server.password, database="cases", autocommit=True
        )

    return server.running(
        [*command, *options, f"--init-file={start}"], connect, pymysql.OperationalError, signal.SIGTERM
    )
