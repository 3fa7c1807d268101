"""What the names of files, folders and columns tell by custom, and users' own patterns."""

from __future__ import annotations

import fnmatch
import functools
import re
import unicodedata
from collections.abc import Iterable

GREY = "grey"

_SIDES = {
    "train": "train",
    "training": "train",
    "test": "test",
    "testing": "test",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
}
_MASK_FOLDER = re.compile(r"(masks?|labels?|segs?|segmentations?|gt|ground truth) ?(tr|ts)?")
_IMAGE_FOLDER = re.compile(r"(images?|imgs?|scans) ?(tr|ts)?")
_PICTURE_MASK = re.compile(r"\b(mask|seg|segmentation|gt)\b")
_VOLUME_MASK = re.compile(
    r"\b(\w*mask|d?seg|segm|segmentation|labels?|roi|gt|truth|ot|otmulticlass|glistrboost)\b"
)
_BRAIN_MASK = re.compile(r"\b(brain|head|bet) ?mask\b")
_CLASS_WORD = re.compile(
    r"\b(yes|no|(ab)?normal|healthy|controls?|(no|non)?tumou?rs?|benign|malignant|positive|negative"
    r"|\w+omas?|pituitary|metasta\w+|[hl]gg|gbm|grade|class)\b"
)
_CONTRAST = re.compile(r"(?<!pre )(?<!non )(?<!no )\b(c|ce|gd|gad\w*|post\w*|contrast|km)\b")
# The first that fits counts: a "T1 FLAIR" is T1-weighted, and a "T2 FLAIR" is a FLAIR.
_SEQUENCES = {
    "t1c": re.compile(r"\bt1w?(c|ce|gd|post)\b"),
    "t1": re.compile(r"\b(t1[nw]?|t1pre|mprage)\b"),
    "flair": re.compile(r"\b((t2w?)?flair|t2f|dark fluid)\b"),
    "t2": re.compile(r"\bt2w?\b(?! star)"),
    "adc": re.compile(r"\badc\b"),
    "dwi": re.compile(r"\bdwi\b"),
    "swi": re.compile(r"\bswi\b"),
    "pd": re.compile(r"\bpdw?\b$"),
}
SEQUENCE_ORDER = ("flair", "t1", "t1c", "t2", "adc", "dwi", "swi", "pd")


def spaced(text: str) -> str:
    """Lower-case words with single spaces: `Patient_ID ` gives `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def words(text: str) -> list[str]:
    """Runs of letters and runs of digits, in lower case."""
    return re.findall(r"\d+|[^\W\d_]+", text.casefold())


def folded(text: str) -> str:
    """The form in which two spellings of one label or ID are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def natural(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts `slice_2` before `slice_10`."""
    parts = re.split(r"(\d+)", text)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def side_named(name: str) -> str:
    """`train`, `test` or `validation` for a folder or cell that names one, else empty."""
    return _SIDES.get(re.sub(r" ?(set|data)$", "", spaced(name)), "")


@functools.lru_cache(maxsize=4096)
def is_mask_folder(name: str) -> bool:
    return bool(_MASK_FOLDER.fullmatch(spaced(name)))


@functools.lru_cache(maxsize=4096)
def is_role_folder(name: str) -> bool:
    """Whether a folder only sorts files into images and masks."""
    return is_mask_folder(name) or bool(_IMAGE_FOLDER.fullmatch(spaced(name)))


def is_mask_name(stem: str, volume: bool) -> bool:
    return bool((_VOLUME_MASK if volume else _PICTURE_MASK).search(" ".join(words(stem))))


def is_brain_mask(stem: str) -> bool:
    return bool(_BRAIN_MASK.search(spaced(stem)))


def sequence_named(text: str) -> str:
    """The MRI sequence that a file's name or a series' description tells, else empty."""
    text = spaced(text)
    name = next((name for name, pattern in _SEQUENCES.items() if pattern.search(text)), "")
    return "t1c" if name == "t1" and _CONTRAST.search(text) else name


def channel_among(name: str, known: Iterable[str]) -> str | None:
    """Find a channel whatever its case or alias: `T1ce` finds `t1c`."""
    by_spelling = {channel.casefold(): channel for channel in known}
    return by_spelling.get(name.casefold()) or by_spelling.get(sequence_named(name))


def is_class_name(name: str) -> bool:
    return bool(_CLASS_WORD.search(" ".join(words(name))))


def is_id(name: str) -> bool:
    """Whether a folder's name reads like a patient's."""
    return bool(re.search(r"\d\d|\b(p|pt|pat\w*|s|sub\w*|case|id) ?\d", spaced(name)))


def matches(pattern: str, *texts: str) -> bool:
    """Whether a user's pattern fits a path or description, in any case.

    With wildcards it must fit the whole text or its last parts; without, whole words in it.
    """
    return any(map(_compiled(pattern).search, texts))


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pattern = pattern.replace("\\", "/")
    if re.search(r"[*?]", pattern):
        return re.compile("(?:^|/)" + fnmatch.translate(pattern), re.I)
    before = r"(?<![^\W_])" if pattern[:1].isalnum() else ""
    after = r"(?![^\W_])" if pattern[-1:].isalnum() else ""
    return re.compile(before + re.escape(pattern) + after, re.I)
