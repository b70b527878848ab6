"""Trac, Fossil and Oscar on loopback, in the manner of ../shared/apps.py. `tracd` and `fossil` must be on the PATH."""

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


OSCAR_SETTINGS = """
import oscar
from oscar.defaults import *

SECRET_KEY, ALLOWED_HOSTS, SITE_ID, USE_TZ, ROOT_URLCONF = "loopback-only", ["127.0.0.1"], 1, True, "urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "oscar.apps.basket.middleware.BasketMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.core.context_processors.metadata",
]
BACKEND = "django.template.backends.django.DjangoTemplates"
TEMPLATES = [{"BACKEND": BACKEND, "APP_DIRS": True, "OPTIONS": {"context_processors": PROCESSORS}}]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "index"}}
STATIC_URL, MEDIA_URL, MEDIA_ROOT, OSCAR_PRODUCTS_PER_PAGE = "/static/", "/media/", "media", 8
"""
OSCAR_URLS = """
from django.apps import apps
from django.urls import include, path

urlpatterns = [path("i18n/", include("django.conf.urls.i18n")), path("", include(apps.get_app_config("oscar").urls[0]))]
"""
OSCAR_HELPERS = """
from oscar.apps.catalogue.models import Category, Product, ProductClass
from oscar.apps.partner.models import Partner, StockRecord

def add(title, price):
    kind, partner = ProductClass.objects.get_or_create(name="Kettle")[0], Partner.objects.get_or_create(name="Own")[0]
    product = Product.objects.create(title=title, product_class=kind, description=f"<p>The {title} boils fast.</p>")
    product.categories.add(Category.objects.first() or Category.add_root(name="Kettles"))
    StockRecord.objects.create(product=product, partner=partner, partner_sku=title, price=price, num_in_stock=9)

def stock(title):
    return StockRecord.objects.filter(partner_sku=title)
"""


class Oscar(App):
    """A django-oscar shop with a category of 12 products over two pages. `programs` is its environment's folder."""

    CATEGORY = "/catalogue/category/kettles_1/"

    def __init__(self, programs):
        super().__init__()
        self.programs = programs

    def install(self):
        (self.root / "settings.py").write_text(OSCAR_SETTINGS)
        (self.root / "urls.py").write_text(OSCAR_URLS)
        self.manage = [
            "env",
            "-C",
            self.root,
            "DJANGO_SETTINGS_MODULE=settings",
            self.programs / "python",
            "-m",
            "django",
        ]
        run(*self.manage, "migrate")
        self.script("\n".join(f"add('{topic} kettle', {20 + n})" for n, topic in enumerate(TOPICS)))
        return self.root

    def serve(self, web):
        self.launch(*self.manage, "runserver", "--noreload", self.address, log="requests.log", PYTHONUNBUFFERED="1")
        self.await_(lambda: "Quit the server" in (self.root / "requests.log").read_text())

    def script(self, code):
        run(*self.manage, "shell", "-c", f"exec({OSCAR_HELPERS + code!r}, {{}})")
        run(*self.manage, "rebuild_index", "--noinput")

    def edit(self):
        """By title, what becomes of each product."""
        cut, sold_out, deleted = (f"{topic} kettle" for topic in (TOPICS[1], TOPICS[5], TOPICS[9]))
        self.script(
            f"stock('{cut}').update(price=15); stock('{sold_out}').update(num_in_stock=0)\n"
            f"Product.objects.get(title='{deleted}').delete(); add('Copper kettle', 80)"
        )
        return {cut: "modified", sold_out: "modified", deleted: "removed", "Copper kettle": "added"}
