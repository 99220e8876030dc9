"""Forged headers, against a station of the test's own on loopback."""

import socket

import pytest
from websockets.exceptions import InvalidStatus

from edgeseg.errors import EdgesegError
from edgeseg.ground.guard import Access, kept_token
from tests.ground.support import alert, ask, fill, listen, serving, snapshot

PATHS = ["/", "/main.js", "/export/report.html", "/export/findings.csv", "/findings/f1/1/picture.jpg"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    fill(store, [alert()])
    with serving(store) as station:
        yield station.url


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """A station under the rule for every interface, though it listens on loopback alone."""
    access = Access.for_listener("0.0.0.0", "0.0.0.0")
    monkeypatch.setattr(Access, "for_listener", lambda *_: access)
    fill(tmp_path, [alert()])
    with serving(tmp_path) as station:
        assert station.url.endswith(f"/?token={access.token}")
        yield station.url, access.token


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "127.0.0.1:8765", "[::1]:8765"])
def test_loopback_names_are_served_on_any_port(url, host):
    assert [ask(url, path, Host=host).status for path in PATHS] == [200] * len(PATHS)


@pytest.mark.parametrize(
    "host",
    ["evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "evil.test@localhost", "192.0.2.1", "", "["],
)
def test_any_other_host_is_refused(url, host):
    assert {ask(url, path, Host=host).status for path in PATHS} <= {400, 403}


@pytest.mark.parametrize("origin", ["http://evil.test", "null", "http://127.0.0.1:1", "http://127.0.0.1", ""])
def test_another_origin_can_neither_listen_nor_review(url, origin):
    assert ask(url, "/findings/f1/1", "PATCH", {"verdict": "dismissed"}, Origin=origin).status == 403
    with pytest.raises(InvalidStatus, match="403"):
        listen(url, additional_headers={"Origin": origin})
    assert snapshot(url)["findings"][0]["verdict"] == "unreviewed"


def test_no_answer_may_run_inline_script_or_be_framed(url):
    for path in [*PATHS, "/absent"]:
        headers = ask(url, path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy.replace("style-src 'unsafe-inline'", "")
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_only_the_page_is_served_from_disk(url):
    assert {ask(url, path).status for path in ["/../app.py", "/%2e%2e/app.py", "/export/store.sqlite"]} == {
        404
    }


def test_beyond_loopback_everything_needs_the_token(shared):
    url, token = shared
    for path in [*PATHS, "/?token=", f"/?token={token[:-1]}", "/?token=%C3%A9"]:
        assert ask(url, path).status == 403
        assert ask(url, path, Cookie="edgeseg_token=wrong").status == 403
    assert ask(url, "/findings/f1/1", "PATCH", {"note": "x"}).status == 403
    with pytest.raises(InvalidStatus, match="403"):
        listen(url)


def test_the_token_becomes_a_cookie_that_no_other_site_can_use(shared):
    url, token = shared
    welcome = ask(url, f"/?token={token}")
    assert (welcome.status, welcome.headers["Location"]) == (303, "/")
    assert "HttpOnly" in welcome.headers["Set-Cookie"]
    cookie = welcome.headers["Set-Cookie"].partition(";")[0]
    for host in ["192.0.2.1:8765", socket.gethostname(), f"{socket.gethostname()}.local"]:
        assert ask(url, Host=host, Cookie=cookie).status == 200
    with listen(url, additional_headers={"Cookie": cookie}) as live:
        assert "Kestrel" in live.recv(60)
    assert ask(url, Host="evil.test", Cookie=cookie).status == 403
    assert ask(url, Origin="http://evil.test", Cookie=cookie).status == 403


def test_the_token_is_private_and_lasts(tmp_path):
    path = tmp_path / "new" / "token"
    assert kept_token(path) == kept_token(path) != kept_token(tmp_path / "other")
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("text", ["", "\n", "short"])
def test_an_emptied_token_file_admits_nobody(tmp_path, text):
    (tmp_path / "token").write_text(text)
    with pytest.raises(EdgesegError, match="16 or more"):
        kept_token(tmp_path / "token")
