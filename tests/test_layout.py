"""What import-linter cannot hold."""

import ast
import subprocess
import sys
from pathlib import Path

import certboost

SOURCE = Path(certboost.__file__).parent


def test_one_file_constructs_certificates():
    constructing = {
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == "Certificate"
    }
    assert constructing == {"_certificate/issue.py"}


def test_help_does_without_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "certboost", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "sklearn" not in imports
