"""Fill in the Jinja templates beside this module. Every value is escaped, unless a template marks it as markup."""

from functools import cache
from typing import TYPE_CHECKING

from webdelta.records import kind_of
from webdelta.text import counted, safe

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    # Most commands write no HTML, and need not wait for this import.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "counted": counted,
        "kind_of": kind_of,
        "printable": safe,
        "thousands": "{:,}".format,
        "utc": "{:%Y-%m-%d %H:%M:%S} UTC".format,
    }
    return environment
