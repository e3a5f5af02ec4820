"""What a job's description only names: the content of its data and files, and the versions of the rules."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path

from textward.attacks.limits import LIMITS_VERSION
from textward.errors import InputError
from textward.reproduction import jobs
from textward.reproduction.data_sets import DataSets, hashed
from textward.reproduction.results import Result
from textward.storage import folder_path
from textward.text.display import printable, quoted
from textward.text.lexicon import load_lexicon


class Inputs:
    def __init__(self, data_sets: DataSets) -> None:
        self._data_sets = data_sets
        self._hashes: dict[str, str] = {}

    def of(self, job: jobs.Job) -> dict[str, str]:
        """A hash for each, by the name that a refusal gives it."""
        rows = self._data_sets.prompts if job.is_chat else self._data_sets.parts
        contents: dict[str, Callable[[], object]] = {
            "textward": lambda: (version("textward"), LIMITS_VERSION, load_lexicon(None).fingerprint),
            job.data.folder: lambda: rows(job.data).fingerprint,
        }
        for each in job.with_needs():
            if isinstance(each, jobs.Auditing) and (name := each.options.get("synonyms")):
                contents[name] = partial(_synonyms, self._data_sets.file(name))
            for name in (getattr(each, "start", None), getattr(each, "options", {}).get("sentence_encoder")):
                if name and Path(folder_path(name), "config.json").is_file():
                    contents[name] = partial(_digests, folder_path(name))
        for name in contents.keys() - self._hashes.keys():
            self._hashes[name] = hashed(contents[name]())[:8]
        return {name: self._hashes[name] for name in contents}

    def refuse_changed(self, wanted: Iterable[jobs.Job], results: Mapping[str, Result], folder: Path) -> None:
        """Or a table would mix figures from before the change with those from after it."""
        now = {name: found for job in wanted for name, found in self.of(job).items()}
        for name, found in (item for result in results.values() for item in result.inputs.items()):
            if now.get(name, found) != found:
                raise InputError(
                    f"The results in {quoted(folder, 300)} are from before {printable(name, 300)} changed. "
                    "Choose another --out."
                )


def _synonyms(path: Path) -> str:
    return load_lexicon(str(path)).fingerprint


def _digests(folder: Path) -> list[str]:
    found = []
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        with path.open("rb") as content:
            found.append(hashlib.file_digest(content, "sha256").hexdigest())
    return found
