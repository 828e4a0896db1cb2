"""@playwright/mcp, confined, on a local page. `make playwright` runs this."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from mcp import Client


@contextmanager
def site(folder, title):
    folder.mkdir()
    (folder / "index.html").write_text(f"<title>{title}</title><h1>{title}</h1>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"localhost:{server.server_port}"
        server.shutdown()


@pytest.mark.anyio
async def test_a_confined_browser_opens_the_granted_page_and_no_other(home, programs):
    first, second = home.repo("first"), home.repo("second")
    (first / ".env").write_text("SECRET")
    with site(home.root / "granted", "Lanterns") as granted, site(home.root / "other", "Private") as other:
        options = ["--headless", "--no-sandbox", "--executable-path", shutil.which("chromium")]
        # Unless it may write the workspace's root, it keeps its pictures in its own temporary folder.
        grant = ["--all-tools", "--host", granted, "--write", ".", "--workspace", str(first)]
        home.toolbay("server", "add", "web", *grant, "--", str(programs / "playwright-mcp"), *options)
        async with (
            Client(home.serve("--workspace", first)) as one,
            Client(home.serve("--workspace", second)) as two,
        ):
            opened = await one.call_tool("web_browser_navigate", {"url": f"http://{granted}/"})
            assert not opened.is_error and "Lanterns" in opened.content[0].text, opened.content
            picture = await one.call_tool("web_browser_take_screenshot", {"type": "png"})
            assert "image" in [block.type for block in picture.content], picture.content
            assert list((first / ".playwright-mcp").glob("*.png"))
            elsewhere = await two.call_tool("web_browser_snapshot", {})
            assert "about:blank" in elsewhere.content[0].text, elsewhere.content
            refused = await one.call_tool("web_browser_navigate", {"url": f"http://{other}/"})
            assert refused.is_error and "Private" not in refused.content[0].text
