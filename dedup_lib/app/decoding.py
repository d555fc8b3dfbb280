"""A file's bytes as text, and stretches of that text as the file's own bytes again."""

import codecs
import mmap
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import chardet
import numpy as np

from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.threads import in_parallel
from dedup_lib._engine.utf8 import is_utf8
from dedup_lib.app.wording import start_of

Bytes: TypeAlias = bytes | bytearray | mmap.mmap

BLOCK = 2**21  # bytes that are worked on at a time
ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.DOS
LOOKED_AT = 2**25  # bytes. If the first accent comes later and is not UTF-8, the run stops
LEAST_CONFIDENCE = 0.15  # below this, chardet is often wrong
NAMED_BY_MARK = ("utf-8-sig", "utf-16", "utf-32")


class Decoded(NamedTuple):
    """A byte order mark stays in the text, as U+FEFF."""

    raw: memoryview
    utf8: memoryview
    codec: str

    @property
    def remark(self) -> str:
        """Enough for a person to see whether the encoding is right."""
        if self.codec == "utf-8":
            return ""
        # The first word with a character that is neither ASCII nor the byte order mark.
        found = re.search(rb"[A-Za-z]{0,20}(?!\xef\xbb\xbf)[\xc2-\xf4][^\r\n]{0,90}", self.utf8[:LOOKED_AT])
        return f"read as {self.codec}" + (
            f": {start_of(found[0].decode(errors='ignore'), 30)}" if found else ""
        )

    def let_go(self, stretch: slice) -> None:
        """Leave a stretch of a mapped file to the system's cache. It is mapped again if it is read again."""
        if isinstance(self.utf8.obj, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            start = stretch.start - stretch.start % mmap.PAGESIZE
            self.utf8.obj.madvise(mmap.MADV_DONTNEED, start, stretch.stop - start)

    def own_bytes(self, pieces: Iterable[slice | str], as_utf8: bool) -> Iterator[bytes | memoryview]:
        """Each stretch of `utf8` (they ascend) as the file has it, and each str in the file's encoding."""
        codec, done, raw_done = "utf-8" if as_utf8 else self.codec, 0, 0
        for piece in pieces:
            if isinstance(piece, str):
                yield piece.encode(codec, "backslashreplace")
            elif codec == "utf-8":
                for start in range(piece.start, piece.stop, BLOCK):
                    yield self.utf8[start : (stop := min(start + BLOCK, piece.stop))]
                    if stop - done > BLOCK:
                        self.let_go(slice(done, done := stop))
            else:  # some characters have two spellings, so encoding gives only the length
                passed, text = str(self.utf8[done : piece.start], "utf-8"), str(self.utf8[piece], "utf-8")
                start = raw_done + len(passed.encode(codec))
                done, raw_done = piece.stop, start + len(text.encode(codec))
                if str(self.raw[start:raw_done], codec, "replace") != text:
                    raise ValueError(f"rows in {codec} cannot be copied exactly: save the input as UTF-8")
                yield self.raw[start:raw_done]


def decode(data: Bytes, name: str, asked: str | None = None) -> Decoded:
    """The text of the file `name`. A byte order mark overrules the encoding that was `asked` for.

    >>> decode("这本书很好看，我已经读了三遍。".encode("gbk"), "review.txt").codec
    'gb18030'
    """
    raw, head = memoryview(data), bytes(data[:LOOKED_AT])
    guess = chardet.detect(head, max_bytes=LOOKED_AT, encoding_era=ERAS, compat_names=False)
    codec = guess["encoding"] or "utf-8"  # chardet takes text with many colour codes for binary
    if head.isascii() and not codec.startswith(("utf", "iso2022")):
        codec = "utf-8"  # any of the others fits so far, and this one will object if it does not fit the rest
    codec = _exact(asked if asked and codec not in NAMED_BY_MARK else codec, raw)
    advice = "Mend it, or name the encoding with --encoding"
    if not asked and guess["confidence"] < LEAST_CONFIDENCE and codec != "utf-8":
        advice = f"Name its encoding with --encoding, such as windows-1252 or gbk. An unsure guess is {codec}"
        codec = "utf-8"  # so that the error names the line
    try:
        is_checked = codec == "utf-8" and all(in_parallel(is_utf8, _blocks(raw)))  # this copies nothing
        return Decoded(raw, raw if is_checked else memoryview(str(raw, codec).encode()), codec)
    except UnicodeDecodeError as error:
        line = str(raw[: error.start], codec, "replace").count("\n") + 1
        raise ValueError(f"{name}, line {line}: this is not {codec} text. {advice}") from None


def _exact(codec: str, raw: memoryview) -> str:
    """The codec's usual name, in a form that neither drops nor adds a byte order mark."""
    try:
        "".encode(codec)
    except LookupError:
        raise ValueError(f"there is no encoding {codec!r}: try utf-8, utf-16, gbk or windows-1252") from None
    name = codecs.lookup(codec).name.removesuffix("-sig")
    if name in NAMED_BY_MARK:
        name += "-be" if bytes(raw[:4]).startswith("\ufeff".encode(f"{name}-be")) else "-le"
    return name


def _blocks(raw: memoryview) -> list[Ragged]:
    """Some megabytes each, cut before the first byte of a character."""
    starts = (re.compile(rb"[\x80-\xbf]{0,3}").match(raw, at) for at in range(2**24, len(raw), 2**24))
    cuts = np.array([0, *(start.end() for start in starts if start), len(raw)])
    return [Ragged(np.frombuffer(raw, np.uint8), cuts[at : at + 2]) for at in range(len(cuts) - 1)]
