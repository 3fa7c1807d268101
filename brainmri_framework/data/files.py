"""Finds the images under a folder, and the reader of each."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from brainmri_framework.data.findings import Findings, count
from brainmri_framework.data.naming import natural
from brainmri_framework.errors import InputError, PluginError, some
from brainmri_framework.reading import Header, Reader
from brainmri_framework.registry import registry
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.code_digest import code_digest

if TYPE_CHECKING:
    from brainmri_framework.runtime.workers import Workers

HEADERS_AT_ONCE = 64
_LITTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.I)
_DOCUMENT = re.compile(
    r"(licen[cs]e|readme|changes)(\.\w+)?"
    r"|.*\.(txt|md|pdf|docx?|html|csv|tsv|xlsx?|json|ya?ml|xml|bval|bvec|log|py|ipynb)",
    re.I,
)


@dataclass(frozen=True)
class Stored:
    """One image on disk: a file, or the files of a series."""

    name: str
    """The path relative to the dataset; for a series, its folder's or its first file's."""
    paths: tuple[str, ...]
    reader: type[Reader]
    header: Header
    named_after_folder: bool = False

    @property
    def folders(self) -> list[str]:
        return self.name.split("/")[: None if self.named_after_folder else -1]

    @property
    def stem(self) -> str:
        name = self.name.rpartition("/")[2]
        fitting = [len(suffix) for suffix in self.reader.suffixes if name.lower().endswith(suffix)]
        return name[: len(name) - max(fitting, default=0)]

    def digest(self) -> str:
        """Covers the bytes of every file that the reader opens."""
        files = [Path(path) for path in self.paths]
        total = hashlib.sha256()
        for path in files + self.reader().companions(files[0]):
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        return total.hexdigest()


class Readers:
    """The installed readers, by suffix."""

    def __init__(self) -> None:
        self.by_suffix: dict[str, type[Reader]] = {}
        self.all: list[type[Reader]] = []
        self.problems = registry().problems()
        for entry in registry().of_kind("reader"):
            try:
                self.all.append(entry.load())
            except (PluginError, InputError) as error:
                self.problems.append(str(error))
        # A reader that refines another takes over its suffixes.
        for reader in sorted(self.all, key=lambda reader: len(reader.__mro__)):
            self.by_suffix |= dict.fromkeys(reader.suffixes, reader)

    def for_name(self, name: str) -> type[Reader] | None:
        ending = name.rpartition("/")[2].lower()
        while "." in ending:
            ending = ending.partition(".")[2]
            if reader := self.by_suffix.get(f".{ending}"):
                return reader
        return None

    def for_file(self, path: str) -> type[Reader] | None:
        if reader := self.for_name(path):
            return reader
        with contextlib.suppress(OSError):
            return next((reader for reader in self.all if reader().recognises(Path(path))), None)
        return None

    def listed(self) -> str:
        return " ".join([f"Known types: {', '.join(sorted(self.by_suffix))}.", *self.problems])


@contextlib.contextmanager
def blamed_on_file() -> Iterator[None]:
    """Turn whatever a format's library raises into an `UnreadableError`."""
    try:
        with warnings.catch_warnings():
            # Libraries' warnings quote header fields, which may identify a patient.
            warnings.simplefilter("ignore")
            yield
    except Exception as error:
        if isinstance(error, MemoryError | ImportError) or isinstance(error.__cause__, ImportError):
            raise  # The fault is the machine's, and must be neither cached nor skipped.
        if isinstance(error, InputError):
            raise UnreadableError(str(error)) from error
        detail = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        raise UnreadableError(
            f"it cannot be read ({detail or type(error).__name__}). "
            "It may be damaged or cut short: copy or export it again."
        ) from error


class UnreadableError(InputError):
    """One file's fault. The message is the cause, without the file's name."""


def walk(root: Path, findings: Findings) -> list[tuple[str, str]]:
    """Each file's relative name and its path, without systems' litter and earlier results."""
    found = []
    waiting = [(str(root), "", frozenset[str]())]
    while waiting:
        folder, prefix, above = waiting.pop()
        if (real := os.path.realpath(folder)) in above:
            continue
        try:
            entries = [entry for entry in os.scandir(folder) if not _LITTER.fullmatch(entry.name)]
        except OSError as error:
            findings.fault(prefix or ".", f"the folder cannot be read: {error.strerror}.")
            continue
        if prefix and any(entry.name == "provenance.json" for entry in entries):
            findings.note(f"{prefix} holds an earlier result and was not read.")
            continue
        for entry in entries:
            if entry.is_dir():
                waiting.append((entry.path, f"{prefix}{entry.name}/", above | {real}))
            elif entry.is_file() or entry.is_symlink():
                found.append((prefix + entry.name, entry.path))
    return sorted(found, key=lambda file: natural(file[0]))


def images_among(
    files: Sequence[tuple[str, str]], readers: Readers, workers: Workers, findings: Findings
) -> list[Stored]:
    """The images that these files hold, with each series as one. The others are noted."""
    known, others = [], []
    for name, path in files:
        if _DOCUMENT.fullmatch(name.rpartition("/")[2]) and not readers.for_name(name):
            continue
        if reader := readers.for_file(path):
            known.append(Stored(name, (path,), reader, Header(volume=reader.volumes)))
        else:
            others.append((name, path))
    if others:
        attached = set()
        for image in known:
            with contextlib.suppress(UnreadableError), blamed_on_file():
                attached |= set(map(str, image.reader().companions(Path(image.paths[0]))))
        others = [file for file in others if file[1] not in attached]
    images = []
    for image, header in zip(known, headers_of(known, workers), strict=True):
        if isinstance(header, str):
            findings.fault(image.name, header)
        elif header is None:
            others.append((image.name, image.paths[0]))
        else:
            images.append(image if header is image.header else replace(image, header=header))
    if others:
        names = some([name for name, _ in others], 5)
        findings.note(
            f"Not read, as no known kind of scan: {count(len(others), 'file')} ({names})."
        )
    return _join_series(images)


def headers_of(images: Sequence[Stored], workers: Workers) -> list[Header | str | None]:
    """Each file's header, or the reason why it cannot be read."""
    headers: list[Header | str | None] = [image.header for image in images]
    asked = [n for n, image in enumerate(images) if image.reader.header is not Reader.header]
    if not asked:
        return headers
    files = [(images[n].reader, images[n].paths[0]) for n in asked]
    batches = [files[n : n + HEADERS_AT_ONCE] for n in range(0, len(files), HEADERS_AT_ONCE)]
    code = {reader: code_digest(reader) for reader in {reader for reader, _ in files}}
    keys = [
        digest("headers", [(code[reader], path, _stamp(path)) for reader, path in batch])
        for batch in batches
    ]
    results = workers.map(_read_headers, batches, "Reading headers", keys)
    for index, header in zip(asked, (one for batch in results for one in batch), strict=True):
        headers[index] = header
    return headers


def _stamp(path: str) -> tuple[int, ...]:
    # The change time cannot be set back, so series that go unused need not be hashed.
    with contextlib.suppress(OSError):
        status = Path(path).stat()
        return (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return ()


def _read_headers(files: list[tuple[type[Reader], str]]) -> list[Header | str | None]:
    headers: list[Header | str | None] = []
    for reader, path in files:
        try:
            with blamed_on_file():
                headers.append(reader().header(Path(path)))
        except UnreadableError as error:
            headers.append(str(error))
    return headers


def _join_series(images: list[Stored]) -> list[Stored]:
    by_folder: dict[str, dict[tuple[str, str], list[Stored]]] = {}
    for image in images:
        key = (image.header.series, "" if image.header.series else image.name)
        by_folder.setdefault(image.name.rpartition("/")[0], {}).setdefault(key, []).append(image)
    joined = []
    for folder, groups in by_folder.items():
        for members in groups.values():
            first = members[0]
            if len(members) > 1:
                first = replace(first, paths=tuple(one.paths[0] for one in members))
                if folder and len(groups) == 1:
                    first = replace(first, name=folder, named_after_folder=True)
            joined.append(first)
    return joined
