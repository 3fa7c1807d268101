"""Tells what each image in a folder is: a scan, one sequence of a scan, or a mask."""

from __future__ import annotations

import re
from dataclasses import dataclass

from brainmri_framework.data import naming
from brainmri_framework.data.files import Stored
from brainmri_framework.data.findings import Findings, count
from brainmri_framework.data.options import DataOptions
from brainmri_framework.errors import InputError, some

NO_MASKS = "none"
_ROLE_WORDS = re.compile(
    r"(?<![a-z])((tumou?r|lesion)[\W_]?(?=mask|seg|label|roi))?"
    r"(masks?|d?seg|segm|segmentations?|labels?|gt|roi|truth|images?|img)(?![a-z])",
    re.I,
)


@dataclass(eq=False)
class Item:
    """An image with its role."""

    stored: Stored
    is_mask: bool
    channel: str
    """Empty where neither its name nor a pattern tells."""
    pattern: str
    """The user's pattern that gave it its role."""
    folders: list[str]
    """Its folders, less those that only name a side, a role or the whole dataset."""
    side: str
    spare: bool = False
    """Whether it is a known sequence that is not used. Its channel is then empty."""

    @property
    def subject(self) -> str:
        """Its name without the words for its role: `P7` for `P7_flair.nii` and `P7_seg.nii`."""
        stem = self.stored.stem
        for literal in _literals(self.pattern, self.stored):
            stem = re.sub(rf"(.*){re.escape(literal)}", r"\1_", stem, count=1, flags=re.I)
        stem = _ROLE_WORDS.sub("", stem)
        if self.stored.header.volume:
            stem = re.sub(r"[^\W_]+", lambda w: "" if naming.sequence_named(w[0]) else w[0], stem)
        return stem.strip("_-. ")

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for the files that belong together."""
        return (self.side, *self.folders, naming.spaced(self.subject))


def with_roles(
    images: list[Stored], options: DataOptions, findings: Findings, labelled: bool
) -> list[Item]:
    """Give each image its role, and note those that have none."""
    patterns = options.channels if isinstance(options.channels, dict) else {}
    mask_pattern = None if options.mask == NO_MASKS else options.mask
    looks_like_mask = [_looks_like_mask(image) for image in images]
    if all(looks_like_mask) and (mask_pattern or patterns):
        looks_like_mask = [False] * len(images)
    items, unused = [], []
    for image, mask_like in zip(images, looks_like_mask, strict=True):
        if mask_pattern and _fits(mask_pattern, image):
            items.append(_item(image, True, "", mask_pattern))
        elif mask_like:
            if options.mask or naming.is_brain_mask(image.stem):
                continue
            items.append(_item(image, True, "", ""))
        elif not patterns:
            items.append(_item(image, False, _sequence(image), ""))
        elif fitting := [name for name, pattern in patterns.items() if _fits(pattern, image)]:
            # `*t1*` also fits the files of `*t1c*`.
            channel = max(fitting, key=lambda name: len(patterns[name]))
            items.append(_item(image, False, channel, patterns[channel]))
        else:
            unused.append(image.name)
    wanted = {f"channels.{name}": pattern for name, pattern in patterns.items()}
    for key, pattern in (
        wanted | ({"mask": mask_pattern} if mask_pattern and labelled else {})
    ).items():
        if not any(item.pattern == pattern for item in items):
            raise InputError(
                f"{options.path}: data.{key}: no file or series is left that fits '{pattern}'. "
                "A pattern is a word of the name, or the whole name with the wildcards * and ?. "
                f"Found: {some([image.name for image in images], 8)}."
            )
    if all(item.is_mask for item in items):
        raise InputError(
            f"{options.path} holds only masks, by their names, such as {images[0].name}. If some "
            "are scans, give the masks' pattern in data.mask, or the scans' in data.channels."
        )
    if unused:
        findings.note(f"No channel fits {count(len(unused), 'image')} ({some(unused, 3)}).")
    return items


def _looks_like_mask(image: Stored) -> bool:
    if image.header.series or image.header.has_mask:
        return False
    in_folder = any(map(naming.is_mask_folder, image.folders))
    return in_folder or naming.is_mask_name(image.stem, image.header.volume)


def _fits(pattern: str, image: Stored) -> bool:
    without_suffix = "/".join([*image.name.split("/")[:-1], image.stem])
    return naming.matches(pattern, image.name, without_suffix, image.header.description)


def _sequence(image: Stored) -> str:
    if not image.header.volume:
        return ""
    texts = [image.header.description, image.stem, *image.folders[-1:]]
    return next(filter(None, map(naming.sequence_named, texts)), "")


def _literals(pattern: str, image: Stored) -> list[str]:
    suffix = image.name.rpartition("/")[2].removeprefix(image.stem)
    pieces = re.split(r"[*?/\\]", pattern.lower().removesuffix(suffix.lower()))
    return [piece for piece in pieces if naming.spaced(piece)]


def _item(image: Stored, is_mask: bool, channel: str, pattern: str) -> Item:
    literals = {naming.spaced(literal) for literal in _literals(pattern, image)} if pattern else ()
    folders, side = [], ""
    for folder in image.folders:
        names_sequence = image.header.volume and folder.isalnum() and naming.sequence_named(folder)
        if named := naming.side_named(folder):
            side = named
        elif not (
            naming.is_role_folder(folder)
            or names_sequence
            or (literals and naming.spaced(folder) in literals)
        ):
            folders.append(folder)
    return Item(image, is_mask, channel, pattern, folders, side)
