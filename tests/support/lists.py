"""Pages that list things."""

import re
from html import escape

MENU = '<nav><ul><li><a href="/about">About us</a><li><a href="/help">Help</a><li><a href="/press">Press</a></ul></nav>'


def around(body, title="Jobs"):
    return f"<!doctype html><title>{title}</title>{MENU}<main><h1>{title}</h1>{body}</main><footer>© Example</footer>"


def slug(name):
    return re.sub(r"\W+", "-", name.lower())


def job(name, place="Berlin"):
    return f'<li><h2><a href="/job/{slug(name)}">{escape(name)}</a></h2><span class="place">{place}</span></li>'


def jobs(*entries, more=""):
    """Each entry is a name, or a name and a place."""
    return around("<ul>" + "".join(job(*([one] if isinstance(one, str) else one)) for one in entries) + f"</ul>{more}")


def product(name, price, stock="", path=None):
    link = f'<a href="{path or f"/product/{slug(name)}"}"><img src="x.png" alt=""><h2>{name}</h2></a>'
    return f'<div class="card">{link}<span class="price">{price}</span><p>{stock}</p><button>Buy</button></div>'


def shop(*entries):
    return around(f'<div class="grid">{"".join(product(*one) for one in entries)}</div>', "Kettles")


def table(header, *rows):
    head = "".join(f"<th>{name}" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    return around(f"<table><thead><tr>{head}</thead><tbody>{body}</tbody></table>", "Register")


def paged(names, size, address="/jobs?page={}", first="/jobs"):
    """By path: the pages of one list of jobs, each with its pager and its count."""
    count, pages = -(-len(names) // size), {}
    for number in range(1, count + 1):
        links = (f'<a href="{address.format(n)}">{n}</a>' if n != number else str(n) for n in range(1, count + 1))
        more = f"<p>{len(names)} open positions</p><div>{' '.join(links)}</div>"
        pages[address.format(number)] = jobs(*names[(number - 1) * size : number * size], more=more)
    return pages | {first: pages[address.format(1)]}
