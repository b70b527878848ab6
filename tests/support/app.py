"""The web app on a thread or as a command, and a small shop for it to watch."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from html import escape

import uvicorn

from webdelta.web.app import create_app
from webdelta.web.backend import Backend

HOSTILE = '"><img src="http://outside.test/x" onerror=alert(1)>'


@contextmanager
def threaded(home):
    config = uvicorn.Config(create_app(Backend(home), None), host="127.0.0.1", port=0, log_config=None)
    server, listener = uvicorn.Server(config), config.bind_socket()
    listener.listen()
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def commanded(command, **environment):
    arguments = [sys.executable, "-m", "webdelta", command, "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            yield process.stdout.readline().split()[3].rstrip("/")
        finally:
            process.terminate()


def press(tab, button):
    """As a hand does: the button is held for a moment, and whatever is then under the mouse gets the click."""
    tab.get_by_role("button", name=button, exact=True).click(delay=60)


def shop_page(title, main, year=2025):
    menu = '<nav><a href="/">Home</a> <a href="/kettle">Kettle</a> <a href="/terms">Terms</a></nav>'
    title = escape(title)
    return f"<!doctype html><title>{title}</title>{menu}<main><h1>{title}</h1>{main}</main><footer>© {year}</footer>"


def shop(price=30, sold=5, refunds="are", year=2025):
    kettle = f'<p class="price">£{price}</p><p>It boils a litre in a minute.</p><p class="sold">Sold {sold} today.</p>'
    return {
        "/": shop_page("Shop", "<p>Welcome to the shop.</p>", year),
        "/kettle": shop_page("Kettle", kettle, year),
        "/terms": shop_page("Terms", f"<h2>Refunds</h2><p>Returns {refunds} refunded within a month.</p>", year),
    }
