"""Trac and Fossil on loopback, in the manner of ../shared/apps.py. `tracd` and `fossil` must be on the PATH."""

import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

from harness import SHARED

sys.path.insert(0, str(SHARED))
from apps import TOPICS, App, article, run


def edited_articles():
    yield "Hiring", [paragraph.replace("can be appealed", "cannot be appealed") for paragraph in article("Hiring")]
    yield "Training", [paragraph.replace("9 days", "90 days") for paragraph in article("Training")]


class Trac(App):
    """A wiki without its help pages, with a timeline, reports and a search."""

    def install(self):
        self.project = self.root / "project"
        self.admin("initenv", "Handbook", "sqlite:db/trac.db")
        self.admin("wiki", "remove", "*")
        self.write("WikiStart", [" * " + "\n * ".join(f"[wiki:{topic}]" for topic in TOPICS)])
        for topic in TOPICS:
            self.write(topic, article(topic))
        return self.project

    def serve(self, web):
        host, port = self.address.split(":")
        self.launch("tracd", "-s", "--hostname", host, "--port", port, web, log="requests.log")
        self.await_(self.answers)

    def answers(self):
        with suppress(OSError):
            return build_opener(ProxyHandler({})).open(self.origin).read()

    def admin(self, *arguments):
        run("trac-admin", self.project, *arguments)

    def write(self, name, paragraphs):
        (file := self.root / "page.txt").write_text("\n\n".join([f"= {name} =", *paragraphs]))
        self.admin("wiki", "import", name, file)

    def requests(self):
        lines = (self.root / "requests.log").read_text().splitlines()
        return [line.split('"GET ')[1].split()[0] for line in lines if '"GET ' in line]

    def edit(self):
        for name, paragraphs in edited_articles():
            self.write(name, paragraphs)
        return {"/wiki/Hiring": "modified", "/wiki/Training": "modified"}


class Fossil(App):
    """A repository's wiki, with every link shown to visitors."""

    def install(self):
        self.repository, self.asked = self.root / "handbook.fossil", []
        self.fossil("init", "--project-name", "Handbook", "--admin-user", "reader", self.repository)
        self.fossil("user", "capabilities", "nobody", "ghjorz", "-R", self.repository)
        self.write("create", "Handbook", ["\n".join(f"  *  [{topic}]" for topic in TOPICS)])
        for topic in TOPICS:
            self.write("create", topic, article(topic))
        return self.repository

    def serve(self, web):
        app = self

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                head = b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n"
                app.asked.append(head.split()[1].decode())
                command = ["fossil", "http", "--nojail", "--nodelay", "--ipaddr", "192.0.2.1", web]
                self.wfile.write(subprocess.run(command, input=head, capture_output=True, env=app.environment).stdout)

        host, port = self.address.split(":")
        server = self.enter_context(socketserver.ThreadingTCPServer((host, int(port)), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.callback(server.shutdown)

    @property
    def environment(self):
        return {"FOSSIL_HOME": str(self.root), "USER": "reader", "PATH": "/usr/local/bin:/usr/bin"}

    def fossil(self, *arguments, text=""):
        run("fossil", *arguments, input=text, env=self.environment)

    def write(self, command, name, paragraphs):
        self.fossil("wiki", command, name, "-R", self.repository, text="\n\n".join(paragraphs))

    def requests(self):
        return list(self.asked)

    def edit(self):
        for name, paragraphs in edited_articles():
            self.write("commit", name, paragraphs)
        return {"/wiki?name=Hiring": "modified", "/wiki?name=Training": "modified"}
