"""`dedup clean` from end to end: read, judge, write."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from dedup_lib._engine.saving import replacing_all
from dedup_lib.app import outputs, summary
from dedup_lib.app.corpus import Corpus
from dedup_lib.app.formats import format_of, open_source
from dedup_lib.app.job import Job
from dedup_lib.app.progress import progress
from dedup_lib.app.verdicts import judge


def clean(job: Job) -> tuple[list[str], dict[str, int]]:
    """Do the job. Every output appears, complete, or none does. Returns lines to show, and the totals."""
    for name in filter(None, (job.kept, job.removed)):
        format_of(name)
        if name.suffix.lower() == ".xlsm":
            raise ValueError(f"{name}: macros are not copied, so the name must end in .xlsx")
    if job.report and job.report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{job.report}: the report's name must end in .html")
    targets = outputs.resolve_targets(list(filter(None, (job.kept, job.removed, job.report))))
    outputs.refuse_inputs(targets, job.paths)
    versions = _versions(job)
    with progress(len(job.paths) + 1 + len(targets)) as begin, ExitStack() as stack:
        corpus = _read(job, begin, stack, list(targets.values()))
        outputs.refuse_inputs(targets, (file for source in corpus.heads for file in source.files()))
        begin("comparing")
        if job.report:
            corpus.column("text")  # hold it, as the report tries several thresholds
        verdicts = judge(corpus, job.settings)
        lines = [*summary.readings(corpus), *summary.findings(corpus, verdicts)]
        with replacing_all(list(targets.values())) as scratches:
            for name, scratch in zip(targets, scratches, strict=True):
                begin(f"writing {name.name}")
                with outputs.writing(name, scratch) as file:
                    if name == job.report:
                        from dedup_lib.app.report import page

                        file.write(page(corpus, verdicts, lines).encode())
                    else:
                        write = outputs.write_kept if name == job.kept else outputs.write_removed
                        write(file, name, corpus, verdicts.removed)
            if _versions(job) != versions:
                raise ValueError("an input changed while it was being read, so nothing was written")
    return lines, summary.totals(corpus, verdicts)


def _read(job: Job, begin: Callable[[str], None], stack: ExitStack, targets: list[Path]) -> Corpus:
    if job.scheduler:
        from dedup_lib.app.on_dask import DaskCorpus

        begin("reading")
        return DaskCorpus(job, stack, targets[0].parent if targets else None)
    sources = []
    for path in job.paths:
        begin(f"reading {path.name}")
        sources.append(open_source(path, job.hints))
    return Corpus(sources, job)


def _versions(job: Job) -> list[tuple[int, int]]:
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in job.paths if path.is_file()]
