"""The HTTP client, against a local server that replays XMI which the real cTAKES wrote."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from labeling_functions.ctakes import CTakes, service
from weaklink import Document, InputError, LabelingError

XMI = Path(__file__).with_name("synthetic.txt.xmi").read_bytes()


class Replay(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, self.headers["Content-Type"], body))
        status, reply = self.server.replies.pop(0)
        if status is None:
            self.server.released.wait()
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(service, "_FIRST_PAUSE", 0)
    servers = []

    def start(*replies):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Replay))
        server.replies, server.requests, server.released = list(replies), [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/service/analyze"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.released.set()
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "reply", [XMI, json.dumps({"xml": XMI.decode()}).encode()], ids=["tiny", "web"]
)
def test_both_services(serve, note, found, reply):
    server = serve((200, reply))
    assert found(note, CTakes(url=server.url)(note))[-1] == ("aspirin", "C0004057")
    cleaned = note.text.replace("\ufeff", " ").replace("\x0c", " ")
    assert server.requests == [
        ("/service/analyze?format=xmi", "text/plain; charset=UTF-8", cleaned)
    ]


def test_a_blank_note_is_not_sent(serve):
    assert list(CTakes(url=serve().url).label_batch([Document("n", " \n")])) == [[]]


def test_a_busy_service_is_asked_again_but_not_for_ever(serve, note):
    assert CTakes(url=serve((503, b""), (200, XMI)).url)(note)
    server = serve(*[(503, b"")] * 9)
    with pytest.raises(LabelingError, match="status 503 on document synthetic"):
        CTakes(url=server.url, retries=2)(note)
    assert len(server.requests) == 3


@pytest.mark.parametrize("status", [307, 404, 500])
def test_no_redirect_is_followed_and_no_reply_or_password_quoted(serve, note, status):
    server = serve((status, note.text.encode()))
    with pytest.raises(LabelingError, match=f"status {status}") as error:
        CTakes(url=server.url.replace("//", "//me:secret@"))(note)
    assert len(server.requests) == 1
    assert "secret" not in str(error.value) and "chest" not in str(error.value)


def test_a_service_that_hangs_or_is_gone(serve, note):
    server = serve((None, b""))
    with pytest.raises(LabelingError, match=r"did not answer \(ReadTimeout"):
        CTakes(url=server.url, timeout=0.05, retries=0)(note)
    server.released.set()
    server.shutdown()
    server.server_close()
    with pytest.raises(LabelingError, match=r"did not answer \(ConnectError"):
        CTakes(url=server.url)(note)


@pytest.mark.parametrize("reply", [b"", b'{"Status": "failed"}', b"<html><p>Log in</p></html>"])
def test_a_failure_dressed_as_a_reply_is_not_silence(serve, note, reply):
    with pytest.raises(InputError):
        CTakes(url=serve((200, reply)).url)(note)


def test_the_environment_cannot_name_a_proxy(serve, note, monkeypatch):
    server, proxy = serve((200, XMI)), serve((200, XMI))
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    CTakes(url=server.url)(note)
    assert (len(server.requests), proxy.requests) == (1, [])
