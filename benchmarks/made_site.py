"""A made-up site of any size: ten sections over a tree of pages, with seeded cross links."""

import os
import random
import time

FORK = """
a[url] EQUALS "{url}"
b[title] CONTAINS "section"
d[title] CONTAINS "effects"
k[title] CONTAINS "uses"
a<->b AND b<-{{1,{bound}}}>d AND b<-{{1,3}}>k
"""
WORDS = [f"w{n}" for n in range(5000)]


class MadeSite:
    def __init__(self, folder, pages, links=20):
        self.folder, self.pages, self.links = folder, pages, links
        self.edition = 0
        self._began = int(time.time()) - 10**6
        folder.mkdir()
        for n in range(pages):
            self._write(n, 0)

    def change(self, share, relink=False):
        """Give this share of the pages a new price, and with `relink` one new link. Returns their number."""
        self.edition += 1
        chosen = random.Random(self.edition).sample(range(1, self.pages), round(share * self.pages))
        for n in chosen:
            self._write(n, self.edition * relink)
        return len(chosen)

    def _write(self, n, relinked):
        draw = random.Random(n)
        targets = [child for child in range(10 * n + 1, 10 * n + 11) if child < self.pages]
        targets += [draw.randrange(11, self.pages) for _ in range(self.links - len(targets) if n else 0)]
        if relinked and len(targets) > 10:
            targets[-1] = random.Random(f"{n} {relinked}").randrange(11, self.pages)
        kind = "Home" if n == 0 else "Section" if n <= 10 else "Uses" if n % 10 == 0 else "Effects"
        anchors = "".join(f'<li><a href="{target}.html">Page {target}</a>' for target in targets)
        text, price = " ".join(draw.choices(WORDS, k=150)), 10 + (n + self.edition * 7) % 9973 / 100
        path = self.folder / f"{n or 'index'}.html"
        path.write_text(f'<title>{kind} {n}</title><p>{text}<p class="price">${price:.2f}<ul>{anchors}</ul>')
        # nginx makes its validators of whole seconds.
        os.utime(path, (self._began + self.edition,) * 2)
