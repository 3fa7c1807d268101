"""Outputs appear whole or not at all, and never replace an earlier one unasked."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import socket
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil

from brainmri_framework.errors import BrainMRIError, InputError

# A folder is replaced only if it has one of these, so that a slip never costs a user's files.
OWN_FILES = ("provenance.json", "audit.json")


def check_destination(out: Path, overwrite: bool, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work, a folder that could not be written or must not be replaced."""
    _check_parent(out)
    for given in filter(None, inputs):
        if Path(given).resolve().is_relative_to(out.resolve()):
            raise InputError(f"{out} holds the input {given}. Choose another folder for --out.")
        if out.resolve().is_relative_to(Path(given).resolve()):
            raise InputError(
                f"{out} lies inside the input {given}, where it would be taken for part of it. "
                "Choose a folder outside."
            )
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not any((out / name).is_file() for name in OWN_FILES):
        raise InputError(f"{out} exists and is not a brainmri result. Choose a new folder.")
    if not overwrite:
        raise InputError(f"{out} holds an earlier result. Pass --overwrite, or choose another.")


def check_file_destination(out: Path, overwrite: bool) -> None:
    _check_parent(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file's name.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Pass --overwrite, or choose another name.")


def _check_parent(out: Path) -> None:
    parent = next(folder for folder in out.resolve().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"cannot write {out}: {parent} is not a writable folder.")


@contextlib.contextmanager
def new_folder(out: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a hidden folder to fill, which becomes `out` if the block succeeds."""
    check_destination(out, overwrite)
    with _workspace(out) as workspace:
        (draft := workspace / "new").mkdir()
        yield draft
        check_destination(out, overwrite)
        target = out.resolve()
        if target.exists():
            target.rename(workspace / "old")
        draft.rename(target)


@contextlib.contextmanager
def new_file(out: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a hidden path to write, which becomes `out` if the block succeeds."""
    check_file_destination(out, overwrite)
    with _workspace(out) as workspace:
        yield workspace / out.name
        (workspace / out.name).replace(out.resolve())


@contextlib.contextmanager
def _workspace(out: Path) -> Iterator[Path]:
    target = out.resolve()
    prefix = f".{target.name}.partial-{socket.gethostname()}-"
    workspace = target.with_name(f"{prefix}{os.getpid()}")
    try:
        for left in target.parent.glob(f"{glob.escape(prefix)}[0-9]*"):
            owner = left.name.removeprefix(prefix)
            if left == workspace or (owner.isdigit() and not psutil.pid_exists(int(owner))):
                shutil.rmtree(left, ignore_errors=True)
        workspace.mkdir(parents=True)
        yield workspace
    except OSError as error:
        raise BrainMRIError(
            f"cannot write {out}: {error.strerror or error}. Mend that and run the same command; "
            "finished work is kept in the cache."
        ) from error
    finally:
        if (workspace / "old").exists() and not target.exists():
            (workspace / "old").rename(target)
        shutil.rmtree(workspace, ignore_errors=True)
