from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from genie_tui.engine.system.git import remote
from genie_tui.engine.system.git.remote import Remotes
from tests.support.git import program

TIP = "1" * 40


class NeedsPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        known = self.headers["Authorization"] == "Basic bWU6cmlnaHQ="  # me:right
        self.send_response(200 if known else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()
        self.wfile.write(f"{TIP}\trefs/heads/main\n".encode() if "refs" in self.path else TIP.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def address():
    with HTTPServer(("127.0.0.1", 0), NeedsPassword) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("password", "tips"), [("right", {TIP}), ("wrong", set())])
def test_a_stored_password_is_used_and_never_rewritten_or_erased(machine, address, password, tips):
    machine.file("~/.gitconfig", "[credential]\nhelper = store\n")
    machine.file("~/.git-credentials", f"http://me:{password}@{address}\n")
    before, host = machine.state(), machine.host()
    assert Remotes(host).ask(f"http://{address}/app", host.uid).tips == tips
    assert machine.state() == before


def test_there_is_no_prompt_for_a_password(machine, address):
    host = machine.host()
    assert "terminal prompts disabled" in Remotes(host).ask(f"http://{address}/app", host.uid).failure


def test_a_silent_server_is_waited_for_once(machine, monkeypatch):
    monkeypatch.setattr(remote, "TIME_LIMIT", 0.2)
    program(machine, "ssh", "sleep 60")
    host = machine.host()
    remotes = Remotes(host)
    first = remotes.ask("example.invalid:one", host.uid)
    assert first.failure
    assert remotes.ask("example.invalid:two", host.uid) is first
