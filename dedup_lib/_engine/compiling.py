"""Plain Python loops, compiled by numba. Every kernel is made here, so that what follows holds for all.

- **Ctrl-C cannot crash one.** numba runs Python code to hand back each array, and carries on if a signal
  raises there. That is harmless only for the last thing it does, so a kernel returns at most one value, and
  fills arrays that it is given with the rest. Compiling is not safe to interrupt either, so it happens off
  the main thread, which is the only one that gets signals.
- **The cache cannot go stale.** numba watches only a kernel's own file, so a cached kernel's name also holds
  a digest of the whole engine.
- **The cache is optional.** With nowhere to write, kernels are compiled in each process.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from dedup_lib._engine.threads import off_the_main_thread

Function = TypeVar("Function", bound=Callable[..., Any])

SOURCES = sorted(Path(__file__).parent.glob("*.py"))
DIGEST = sha256(b"".join(map(Path.read_bytes, SOURCES))).hexdigest()[:12]
SAFE_TO_RETURN = (None, bool, int, np.uint64, np.ndarray)
WORK_PER_CALL = 2**24  # steps after which a kernel that could run for long returns, so that Ctrl-C is heard


def kernel(function: Function, *, nogil: bool = True, **options: Any) -> Function:
    """Compile a function that Python calls. It releases the GIL, so plain threads run it in parallel."""
    if function.__annotations__["return"] not in SAFE_TO_RETURN:
        raise TypeError(f"the kernel {function.__name__} must return one array, one number or nothing")
    function.__qualname__ += f"_{DIGEST}"
    compiled: Any = numba.njit(nogil=nogil, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled.enable_caching()
    compiled.compile = partial(off_the_main_thread, _compile, compiled.compile)
    return cast(Function, compiled)


def exclusive_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, so that two threads never run it at once. It can make no array."""
    return kernel(function, nogil=False, _nrt=False)


def step(function: Function) -> Function:
    """Compile a small function that only kernels call. It melts into its caller, and can make no array."""
    # Otherwise each array that it is given would have its references counted, in the middle of a hot loop.
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def _compile(compile_and_cache: Callable[[Any], Any], signature: Any) -> Any:
    try:
        return compile_and_cache(signature)
    except OSError:  # the disk is full. The kernel was compiled before that, so this only fetches it
        return compile_and_cache(signature)


@cache
def _before_compiling(cache_folder: str | None) -> None:
    """Say why the user must wait, and clear out the kernels of other versions."""
    later = (
        "Later runs reuse them." if cache_folder else "Set NUMBA_CACHE_DIR to a writable folder to keep them."
    )
    if not os.environ.get("DEDUP_QUIET"):
        print(f"dedup_lib is compiling kernels that it has not needed here before. {later}", file=sys.stderr)
    for file in Path(cache_folder).glob("*.nb[ic]") if cache_folder else []:
        if DIGEST not in file.name:
            with suppress(OSError):
                file.unlink()


class _CompileListener(event.Listener):
    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if compiled.py_func.__qualname__.endswith(DIGEST):
            _before_compiling(compiled.stats.cache_path)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())
