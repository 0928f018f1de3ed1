"""Run pytest on another build of the core: python with_core.py LIBRARY [PYTEST_ARGUMENTS]."""

import sys
from importlib.util import module_from_spec, spec_from_file_location

import pytest

if __name__ == "__main__":
    spec = spec_from_file_location("certboost._core", sys.argv[1])
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    sys.exit(pytest.main(sys.argv[2:]))
