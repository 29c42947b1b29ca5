"""A batch's output folder: the texts, a receipt for each, and the manifest."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout

import fst_gen
from fst_gen.batch.jobs import Job
from fst_gen.batch.shards import Shard, file_hash
from fst_gen.errors import FstGenError
from fst_gen.text.files import PathLike, explaining
from fst_gen.text.writing import refuse_to_overwrite, remove_partials, write_atomically, write_text

FORMAT, VERSION = "fst-gen manifest", 1


@dataclass(frozen=True)
class JobResult:
    """What became of a job. `entry` is its part of the manifest."""

    name: str
    status: Literal["written", "kept", "failed"]
    entry: Mapping[str, Any]

    def __str__(self) -> str:
        if self.status == "failed":
            return f"{self.name} failed: {self.entry['error']}"
        if self.status == "kept":
            return f"{self.entry['output']} is up to date."
        lines = [*self.entry["notices"], f"{self.entry['output']}: {self.entry['summary']}"]
        return "\n".join(lines)


def failure(job: Job, error: Exception) -> JobResult:
    message = str(error) if isinstance(error, FstGenError) else f"{type(error).__name__}: {error}"
    return JobResult(job.name, "failed", {"options": job.options, "error": message})


class OutputFolder:
    """Held by one batch at a time, which replaces only what a batch wrote.

    A text counts as finished only while its receipt matches its bytes, options and inputs.
    """

    def __init__(self, path: PathLike, jobs: Sequence[Job], jobs_file: PathLike) -> None:
        self.path = Path(path)
        self.manifest = self.path / "manifest.json"
        self._receipts = self.path / ".receipts"
        self._jobs, self._lock = jobs, FileLock(self._receipts / "lock", blocking=False)
        self._protect_inputs(jobs, jobs_file)
        with explaining(path, "read"):
            self._protect_others_files(jobs)

    def __enter__(self) -> Self:
        with explaining(self.path, "create"):
            self._receipts.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise FstGenError(
                    f"{self.path}: another batch is writing here. Wait, or choose another folder."
                ) from None
            remove_partials(self.path, {job.output for job in self._jobs})
            # A manifest left by an earlier run would describe texts that are about to change.
            self.manifest.unlink(missing_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _protect_others_files(self, jobs: Sequence[Job]) -> None:
        texts = (self.path / job.output for job in jobs if not self._is_ours(job))
        others = [*filter(Path.is_file, texts)]
        if self.manifest.is_file() and _read_json(self.manifest).get("format") != FORMAT:
            others.append(self.manifest)
        for file in others:
            raise FstGenError(
                f"{file}: a batch did not write this file, and would replace it. "
                "Move it, or choose another folder."
            )

    def _is_ours(self, job: Job) -> bool:
        return (
            self._claim(job).exists() or _read_json(self._receipt(job)).get("output") == job.output
        )

    def _claim(self, job: Job) -> Path:
        """Made before a text is, so that a kill leaves none unclaimed; then given its hash."""
        return self._receipts / f"{job.output}.sha256"

    def _set_aside_if_edited(self, job: Job) -> list[str]:
        text, claim = self.path / job.output, self._claim(job)
        written = (
            claim.read_text() if claim.exists() else _read_json(self._receipt(job)).get("sha256")
        )
        claim.touch()
        if not text.is_file() or (digest := file_hash(text)) == written:
            return []
        aside = shutil.copy(text, self._receipts / f"{digest[:8]}-{job.output}")
        return [f"{job.output} had changed since it was written; that version is in {aside}."]

    def _protect_inputs(self, jobs: Sequence[Job], jobs_file: PathLike) -> None:
        inputs = {jobs_file, *(path for job in jobs for path in job.inputs.values())}
        for path in map(Path, inputs):
            if self.path.resolve().is_relative_to(path.resolve()):
                raise FstGenError(
                    f"{self.path}: the output would lie within the input {path}. "
                    "Choose another folder."
                )
        for output in (self.manifest, *(self.path / job.output for job in jobs)):
            refuse_to_overwrite(output, inputs)

    def finished(self, job: Job, hashes: Mapping[str, str]) -> JobResult | None:
        """The result of an earlier run, if this one would only repeat it."""
        try:
            entry = _read_json(self._receipt(job))
            expected = _request(job, hashes) | {"sha256": file_hash(self.path / job.output)}
            same = all(entry[key] == value for key, value in expected.items())
        except (LookupError, FstGenError):
            return None
        return JobResult(job.name, "kept", entry) if same else None

    def write(
        self, job: Job, hashes: Mapping[str, str], first: Shard, rest: Iterator[Shard]
    ) -> JobResult:
        tally, notices, digest = first.tally, first.notices, hashlib.sha256(first.text)
        with explaining(self._receipts, "write"):
            notices = notices + self._set_aside_if_edited(job)
        with write_atomically(self.path / job.output) as file:
            file.write(first.text)
            for shard in rest:
                file.write(shard.text)
                digest.update(shard.text)
                tally.absorb(shard.tally)
                notices = list(dict.fromkeys(notices + shard.notices))
        self._claim(job).write_text(digest.hexdigest())
        entry = _request(job, hashes) | {
            "seed": job.run.seed,
            "sha256": digest.hexdigest(),
            "summary": str(tally),
            "findings": [dataclasses.asdict(finding) for finding in tally.findings()],
            "notices": notices,
        }
        write_text(self._receipt(job), text := _as_json(entry))
        return JobResult(job.name, "written", json.loads(text))

    def write_manifest(self, results: Sequence[JobResult]) -> None:
        jobs = [{"name": r.name, "ok": r.status != "failed", **r.entry} for r in results]
        write_text(self.manifest, _as_json({"format": FORMAT, "version": VERSION, "jobs": jobs}))

    def _receipt(self, job: Job) -> Path:
        return self._receipts / f"{job.name}.json"


def _read_json(path: Path) -> dict[str, Any]:
    """Nothing, of a file that is absent or damaged."""
    with suppress(OSError, ValueError):
        if isinstance(tree := json.loads(path.read_bytes()), dict):
            return tree
    return {}


def _request(job: Job, hashes: Mapping[str, str]) -> dict[str, Any]:
    version = fst_gen.__version__
    return {"output": job.output, "fst_gen": version, "options": job.options, "inputs": hashes}


def _as_json(tree: object) -> str:
    """Strict JSON: numpy's scalars become numbers, and an undefined figure null."""
    plain = json.loads(json.dumps(tree, default=lambda x: x.item()), parse_constant=lambda _: None)
    return json.dumps(plain, indent=2) + "\n"
