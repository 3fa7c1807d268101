"""Results kept on disk by content. It is safe for several processes at once."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import pickle
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import platformdirs

from brainmri_framework.errors import InputError

DEFAULT_CAP_GB = 5.0
MISSING: Any = object()
Value = TypeVar("Value")
# Entries are found by this pattern alone, so that no other file in the folder is ever removed.
_ENTRIES = "[0-9a-f][0-9a-f]/*.brainmri-entry"


def digest(*parts: object) -> str:
    """A key for plain data."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    """A folder of checksummed entries. A damaged or unwritable entry is simply recomputed."""

    folder: Path
    cap_bytes: int = int(DEFAULT_CAP_GB * 1e9)

    @classmethod
    def of_user(cls) -> Cache:
        """The cache that `BRAINMRI_CACHE` and `BRAINMRI_CACHE_GB` describe."""
        folder = os.environ.get("BRAINMRI_CACHE") or platformdirs.user_cache_dir("brainmri")
        cap = os.environ.get("BRAINMRI_CACHE_GB") or DEFAULT_CAP_GB
        try:
            return cls(Path(folder).absolute(), int(float(cap) * 1e9))
        except (ValueError, OverflowError):
            raise InputError(f"BRAINMRI_CACHE_GB must be a number, not '{cap}'.") from None

    def get(self, key: str) -> Any:
        """The stored value, or `MISSING`."""
        path = self._path(key)
        try:
            stored = memoryview(path.read_bytes())
            if stored[:4] != _checksum(key, stored[4:]):
                return MISSING
            os.utime(path)
            return pickle.loads(stored[4:])
        except Exception:
            return MISSING

    def put(self, key: str, value: object) -> None:
        """Store a value. It appears whole or not at all."""
        path, payload = self._path(key), cloudpickle.dumps(value)
        with contextlib.suppress(OSError):
            # Private, since entries hold patients' data and are unpickled.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            handle, draft = tempfile.mkstemp(dir=path.parent, suffix=path.suffix)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.writelines([_checksum(key, payload), payload])
                Path(draft).replace(path)
            finally:
                Path(draft).unlink(missing_ok=True)

    def remember(self, key: str, compute: Callable[[], Value]) -> Value:
        """The stored value, computed and stored first if need be."""
        value = self.get(key)
        if value is MISSING:
            self.put(key, value := compute())
        return value

    def entries(self) -> list[tuple[Path, os.stat_result]]:
        """Every entry, the most recently used first."""
        found = []
        for path in self.folder.glob(_ENTRIES):
            with contextlib.suppress(FileNotFoundError):
                found.append((path, path.stat()))
        return sorted(found, key=lambda entry: -entry[1].st_mtime)

    def trim(self, cap_bytes: int | None = None) -> None:
        """Remove the least recently used entries beyond the cap."""
        room = self.cap_bytes if cap_bytes is None else cap_bytes
        for path, status in self.entries():
            room -= max(status.st_size, 1)
            if room < 0:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.brainmri-entry"


def _checksum(key: str, payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(4)
