"""Fill a template and write the page. Whatever goes into it is escaped."""

import os
from collections.abc import Mapping
from typing import Any

import jinja2

from certboost._base.atomic import write_atomically
from certboost._base.version import __version__
from certboost._report.ink import visible


def write_page(template: str, context: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("certboost._report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"visible": visible, "count": "{:,}".format}
    page = pages.get_template(template).render(context, version=__version__)
    write_atomically(path, page.encode())
