"""The files of a course folder: the lessons, what they link to, and a README of its own."""

import re
from pathlib import Path

import nbformat

import dedup_lib
from dedup_lib._engine.saving import replacing
from dedup_lib.course.commands import ASSETS
from dedup_lib.course.notebooks import course_folder, lessons, read

README = Path("README.md")
FOR_TEACHERS = {Path("docs", name) for name in ("teaching.md", "assessment.md", "classroom.md")}


def is_handout(folder: Path) -> bool:
    """Whether a lesson there has exercises and no solutions."""
    texts = (lesson.read_bytes() for lesson in lessons(folder))
    return any(b"### Exercise" in text and b"<summary>Solution" not in text for text in texts)


def course_files(folder: Path, *, solutions: bool) -> dict[Path, bytes]:
    """Each file's place and content. What `folder` lacks, other than lessons, is the installed course's."""
    sources = _linked_modules(folder)
    for root in (course_folder(), folder):
        found = [*(root / "docs").rglob("*"), *(root / "data").rglob("*")]
        ours = (path for path in found if root == course_folder() or path.relative_to(root) in sources)
        sources |= {path.relative_to(root): path for path in ours if path.is_file() and path.name[0] != "."}
    files = {
        place: path.read_bytes() for place, path in sources.items() if solutions or place not in FOR_TEACHERS
    }
    for lesson in lessons(folder):
        unsolved = b"" if solutions else nbformat.writes(read(lesson, solutions=False)).encode() + b"\n"
        files[lesson.relative_to(folder)] = unsolved or lesson.read_bytes()
    return files | {README: _readme(folder).encode()}


def copy_course(folder: Path, *, solutions: bool = True) -> tuple[list[Path], list[Path]]:
    """Copy what `folder` lacks, as `write_missing` does."""
    return write_missing(folder, course_files(course_folder(), solutions=solutions))


def write_missing(folder: Path, files: dict[Path, bytes]) -> tuple[list[Path], list[Path]]:
    """Returns the files written, and those left alone although they differ."""
    copied, different = [], []
    for place, content in files.items():
        target = folder / place
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as scratch:
                scratch.write_bytes(content)
            copied.append(target)
        elif target.read_bytes() != content:
            different.append(target)
    return copied, different


def _linked_modules(folder: Path) -> dict[Path, Path]:
    text = "".join(lesson.read_text("utf-8") for lesson in lessons(folder))
    names = sorted(set(re.findall(r"\]\(\.\./dedup_lib/([\w/]+\.py)\)", text)))
    modules = {Path("dedup_lib", name): Path(dedup_lib.__file__).parent / name for name in names}
    return {place: module for place, module in modules.items() if module.is_file()}


def _readme(folder: Path) -> str:
    links = [f"- [{title_of(lesson)}](<notebooks/{lesson.name}>)" for lesson in lessons(folder)]
    return (ASSETS / "handout.txt").read_text("utf-8").format(lessons="\n".join(links))


def title_of(lesson: Path) -> str:
    """A lesson's first heading."""
    headings = (
        re.match("# (.+)", cell.source) for cell in read(lesson).cells if cell.cell_type == "markdown"
    )
    return next((heading[1] for heading in headings if heading), lesson.stem)
