"""A real server with a workspace, behind a proxy that speaks TLS on loopback."""

import http.client
import re
import shutil
import ssl
import subprocess
import threading
import zipfile
from contextlib import closing, contextmanager
from html import unescape
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest

from bedside.errors import InputError
from bedside.web.workspace_folder import WorkspaceFolder
from benchmarks.serving import PATIENCE, serving

pytestmark = pytest.mark.xdist_group("web")


@contextmanager
def tls_proxy(upstream, folder):
    """Passes on the Host header and names the scheme, as the manual asks. Yields a client."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    naming = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    command = [*making.split(), *naming.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            with closing(http.client.HTTPConnection(upstream.removeprefix("http://"))) as app:
                app.request(
                    self.command, self.path, body, {**self.headers, "X-Forwarded-Proto": "https"}
                )
                answer = app.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())

        do_POST = do_GET

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        address = f"https://localhost:{proxy.server_port}"
        try:
            with httpx.Client(
                base_url=address,
                headers={"accept": "text/html", "origin": address},
                verify=ssl.create_default_context(cafile=certificate),
                follow_redirects=True,
                trust_env=False,
                timeout=PATIENCE,
            ) as client:
                yield client
        finally:
            proxy.shutdown()


def test_a_link_opens_after_signing_in_and_a_kill_leaves_the_workspace(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("workspace_version_1.zip")) as packed:
        packed.extractall(kept := tmp_path / "kept")
    before = set(kept.glob("*/**/*"))
    link = f"/calculator/{next(kept.glob('studies/*/model.bedside')).parent.name}?a=b+c"
    with (
        serving(tmp_path, "--workspace", kept, "--allow-host", "localhost") as server,
        tls_proxy(server.address, tmp_path) as client,
    ):

        def wanted(page):
            assert page.status_code == 401
            return unescape(re.search(r'name="next" value="([^"]*)"', page.text)[1])

        asked = client.get(link)
        assert wanted(asked) == link and "is wrong" not in asked.text
        for wrong in (
            client.post("/sign-in", data={"token": "wrong", "next": link}),
            client.get(f"{link}&token=wrong"),
        ):
            assert wanted(wrong) == link and "token is wrong" in wrong.text
        opened = client.post("/sign-in", data={"token": server.token, "next": link})
        assert "Risk calculator" in opened.text and opened.url.query == b"a=b+c"
        assert opened.url.scheme == "https" and [c.secure for c in client.cookies.jar] == [True] * 2
        for elsewhere in (
            "//localhost:1",
            "/\\localhost:1",
            "/\t/localhost:1",
            "https://localhost:1",
        ):
            form = {"token": server.token, "next": elsewhere}
            sent = client.post("/sign-in", data=form, follow_redirects=False)
            assert sent.headers["location"] == "/"
        rewritten = client.get(link, headers={"host": server.address.removeprefix("http://")})
        assert rewritten.status_code == 403 and "Host header" in rewritten.text

        with pytest.raises(InputError, match=f"another bedside app at {server.address}/\\. "):
            WorkspaceFolder(kept)
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        server.process.wait()
        psutil.wait_procs(workers, timeout=5)
    assert workers and server.files() == set() and set(kept.glob("*/**/*")) == before
    WorkspaceFolder(kept).close()
