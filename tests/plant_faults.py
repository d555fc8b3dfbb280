"""Are the lessons real tests of the library? Plant one fault at a time in a copy, and let nbval look for it.

Run `uv run tests/plant_faults.py [WORD...]`. With words, only the faults whose names hold one are tried.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Fault(NamedTuple):
    name: str
    lesson: str
    module: str
    right: str
    wrong: str


FAULTS = [
    Fault("swapped bit order", "01", "_engine/bits", "uint64(0x80) >> (position", "uint64(1) << (position"),
    Fault(
        "an id one past the end",
        "01",
        "bitmap",
        "not 0 <= member < self._size:",
        "not 0 <= member <= self._size:",
    ),
    Fault("complement as bare NOT", "01", "bitmap", "self._words_of(universe)) - self", "~self._words)"),
    Fault("a Bloom hash too few", "02", "_engine/bloom_positions", "(hashes):  # no", "(hashes - 1):  #"),
    Fault("an even double-hashing step", "02", "_engine/bloom_positions", "(h2) | uint64(1))", "(h2))"),
    Fault("an undersized filter", "02", "bloom", "** hashes <= error_rate", "** hashes <= 2 * error_rate"),
    Fault("OR read as AND", "03", "search/query", "return Or(tuple(parts))", "return And(tuple(parts))"),
    Fault("lines not rechecked", "03", "search/evaluate", "if check:", "if False:"),
    Fault("a query keeps its case", "03", "search/evaluate", "term.text.casefold()", "term.text"),
    Fault("a wrong MurmurHash3 rotation", "04", "_engine/murmur", "27) + h2", "26) + h2"),
    Fault("no NFKC", "04", "_engine/folding", 'normalize("NFKC"', 'normalize("NFC"'),
    Fault(
        "the last shingle lost", "04", "_engine/shingling", "stop - width + 1 - first", "stop - width - first"
    ),
    Fault("even multipliers", "04", "minhash", "pairs[:, 0] | 1", "pairs[:, 0] | 0"),
    Fault(
        "> for >= in pairs", "05", "_engine/verifying", "similarity >= threshold", "similarity > threshold"
    ),
    Fault("> for >= in the keep rule", "05", "_engine/keep_rule", "similarity >= thr", "similarity > thr"),
    Fault("a skipped verification", "05", "_engine/verifying", "similarity >= threshold:", "similarity > 0:"),
    Fault("a row too few in a band", "05", "_engine/signing", "row in range(rows)", "row in range(rows - 1)"),
    Fault("bands centred on the threshold", "05", "theory", "recall: float = 0.99", "recall: float = 0.5"),
    Fault("a prefix one too short", "05", "_engine/prefix_filter", "- 1e-6)) + 1)", "- 1e-6)))"),
    Fault(
        "dropped documents chain",
        "05",
        "_engine/keep_rule",
        "room[best] -= 1",
        "room[best] -= 1; file(postings, filed, document, document, 0)",
    ),
    Fault("a group one too large", "05", "dedup", "limit) - 1", "limit)"),
    Fault(
        "an unsorted fingerprint", "07", "_engine/fingerprints", "sets = sorted_sets(hashes)", "sets = hashes"
    ),
    Fault("drop rate read as keep rate", "07", "imatch", "dice >= np", "dice < np"),
    Fault("no minimum of terms", "07", "_engine/fingerprints", "if count >= needed:", "if count >= 0:"),
    Fault("`against` ignored", "09", "dedup", "Documents([]) if against is None", "Documents([]) if True"),
]


def first_failure(lesson: str, fault: Fault | None = None) -> str | None:
    """Run one lesson on a fresh copy of the library. The copy compiles its own kernels."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("dedup_lib", "notebooks", "data"):
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        if fault:
            module = copy / "dedup_lib" / f"{fault.module}.py"
            module.write_text(module.read_text("utf-8").replace(fault.right, fault.wrong), "utf-8")
        notebook = next(copy.glob(f"notebooks/{lesson}_*.ipynb"))
        command = [sys.executable, "-m", "pytest", "-xq", "-n0", "--color=no", notebook]
        environment = os.environ | {"PYTHONPATH": folder, "PYTHONUTF8": "1"}
        run = subprocess.run(command, cwd=copy, env=environment, capture_output=True, encoding="utf-8")
    if run.returncode == 0:
        return None
    report = re.sub(r"\x1b\[[\d;]*m", "", run.stdout)
    cell, error = (
        re.search(r"Cell \d+", report),
        re.findall(r"^(?:\w+Error|ClaimFailed): .*", report, re.MULTILINE),
    )
    if not cell or re.search("SyntaxError|TypingError|ImportError", report):
        raise RuntimeError(f"lesson {lesson} could not run at all:\n{report}")
    return f"{cell[0]}: {error[-1][:90] if error else 'its output changed'}"


def main(words: list[str]) -> int:
    faults = [fault for fault in FAULTS if any(word in fault.name for word in words or [""])]
    for fault in faults:
        if fault.right not in (ROOT / "dedup_lib" / f"{fault.module}.py").read_text("utf-8"):
            sys.exit(f"{fault.module}.py has changed: update the fault {fault.name!r}")
    for lesson in sorted({fault.lesson for fault in faults}):
        if failure := first_failure(lesson):
            sys.exit(f"lesson {lesson} fails with no fault planted. {failure}")
    missed = 0
    for fault in faults:
        failure = first_failure(fault.lesson, fault)
        missed += failure is None
        print(f"{fault.name:32} lesson {fault.lesson}, {failure or 'MISSED'}", flush=True)
    print(f"{len(faults) - missed} of {len(faults)} faults caught")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
