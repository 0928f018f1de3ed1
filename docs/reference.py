"""Generate the API reference from the docstrings. Usage: python docs/reference.py FOLDER"""

import sys
from importlib import import_module
from pathlib import Path

import pdoc

PUBLIC = ["certboost", *(f"certboost.{name}" for name in ("bounds", "compat", "dask", "plots"))]

for module in map(import_module, PUBLIC):
    # pdoc reads dictionaries, which lack names that load on first use, and those of private bases.
    public = {name: getattr(module, name) for name in module.__all__}
    vars(module).update(public)
    for cls in (member for member in public.values() if isinstance(member, type)):
        for base in (base for base in cls.__mro__ if base.__module__.startswith("certboost.")):
            for name in vars(base):
                if not name.startswith("_") and name not in vars(cls):
                    setattr(cls, name, vars(base)[name])

pdoc.render.configure(docformat="numpy", show_source=False)
pdoc.pdoc(*PUBLIC, output_directory=Path(sys.argv[1]))
