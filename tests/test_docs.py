"""Every example in the docs runs as printed, with no package but those of the extras that its page names."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES_OF_EXTRA = {
    "files": {"chardet", "clevercsv", "lxml", "openpyxl", "rapidfuzz", "trafilatura"},
    "distributed": {"dask", "distributed"},
    "course": {"IPython", "matplotlib", "nbclient", "platformdirs", "scipy", "sklearn"},
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A command, and what it prints. Those that install, test or start a server have tests of their own.
COMMAND = re.compile(
    r"^(\$ |uv run )?dedup (clean .*)\n((?:(?!\$ ).+\n)*?)(?=^\S*\s?dedup |\Z)", re.MULTILINE
)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "data" / "README.md"]
    if any(kind == "python" or COMMAND.search(code) for kind, code in BLOCK.findall(page.read_text("utf-8")))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    text = page.read_text("utf-8")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (tmp_path / "site").mkdir()

    def run(extras, *arguments):
        absent = [p for extra, ps in PACKAGES_OF_EXTRA.items() for p in ps if not {extra, "course"} & extras]
        (tmp_path / "site" / "sitecustomize.py").write_text(
            f"import sys; sys.modules.update(dict.fromkeys({absent}))"
        )
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYTHONUTF8": "1"}
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "encoding": "utf-8"}
        ended = subprocess.run([sys.executable, *arguments], **options)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    extras, blocks = set(re.findall(r"the extra `(\w+)`", text)), BLOCK.findall(text)
    for _, code in blocks:
        for prompt, words, shown in COMMAND.findall(code):
            printed = run(
                {"course"} if prompt == "uv run " else extras, "-m", "dedup_lib.app.cli", *shlex.split(words)
            )
            assert doctest.OutputChecker().check_output(
                (shown or "…").replace("…", "..."), printed.replace(os.sep, "/"), doctest.ELLIPSIS
            )
    (tmp_path / "example.py").write_text("".join(code for kind, code in blocks if kind == "python"), "utf-8")
    run(extras, "example.py")
