"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

from __future__ import annotations

import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

from brainmri_framework import InputError, import_extra

# Settings and tensors only. Python files and pickles, which can run code, are never fetched.
FILES = ("config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json")


class Checkpoint(NamedTuple):
    """A model's folder. Two are equal only while none of its files has been touched."""

    folder: Path
    files: tuple[tuple[str, int, int], ...]
    """The name, size and time of change of each."""


def find_checkpoint(model: str, revision: str | None) -> Checkpoint:
    """The folder `model` if there is one, and otherwise the hub's model of that name."""
    folder = Path(model).expanduser()
    folder = folder.resolve() if folder.is_dir() else _download(model, revision)
    found = {path.name: path.stat() for pattern in FILES for path in folder.glob(pattern)}
    if "config.json" not in found or not any(name.endswith(".safetensors") for name in found):
        raise InputError(
            f"the model '{model}' needs a config.json and weights in the safetensors format, as "
            "`save_pretrained` writes them. Other formats can run code, and are not opened."
        )
    files = sorted((name, stat.st_size, stat.st_ctime_ns) for name, stat in found.items())
    return Checkpoint(folder, tuple(files))


@functools.cache
def content_digest(checkpoint: Checkpoint) -> str:
    digest = hashlib.sha256()
    for name, *_ in checkpoint.files:
        with (checkpoint.folder / name).open("rb") as file:
            digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@functools.cache
def _download(model: str, revision: str | None) -> Path:
    hub = import_extra("huggingface_hub", "deep", "embedding")
    import_extra("huggingface_hub.utils", "deep", "embedding").disable_progress_bars()
    try:
        return Path(hub.snapshot_download(model, revision=revision, allow_patterns=list(FILES)))
    except (OSError, ValueError) as error:
        raise InputError(
            f"the model '{model}' is not a folder, and the Hugging Face hub did not give it. "
            f"Check the name and the connection. The hub's client said: {error}"
        ) from error
