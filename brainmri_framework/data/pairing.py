"""Gathers the files of one scan: its sequences and its mask, or a series of numbered slices."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from brainmri_framework.data.roles import Item
from brainmri_framework.errors import some

Member = TypeVar("Member")
Key = TypeVar("Key", bound=Hashable)


@dataclass
class Bundle:
    """The files of one picture or volume."""

    images: list[Item]
    masks: list[Item] = field(default_factory=list)
    depth: int | None = None
    """How many of its folders name it, where it fills a folder."""

    @property
    def fault(self) -> str:
        for channel, items in grouped(self.images, lambda item: item.channel).items():
            if len(items) > 1 and channel:
                return (
                    f"several images could be its {channel} ({_names(items)}). Give the pattern "
                    "of the right one in data.channels, or leave one out with data.exclude."
                )
            if len(items) > 1:
                return (
                    f"it has several images whose names tell no sequence ({_names(items)}). Name "
                    "each with its pattern in data.channels, as in {flair: '*_f.nii'}; or, if "
                    "each is a scan of its own, set data.layout to files."
                )
        if len(self.masks) > 1:
            return (
                f"several files could be its mask ({_names(self.masks)}). "
                "Give the pattern of the right one in data.mask."
            )
        return ""


@dataclass
class Pairing:
    """Bundles, and the files that fit into none."""

    bundles: list[Bundle] = field(default_factory=list)
    stray_masks: list[Item] = field(default_factory=list)
    unused: list[Item] = field(default_factory=list)

    def add_pictures(self, items: list[Item]) -> None:
        """Pair by name: `a.png` with `a_mask.png`, or `images/a.png` with `masks/a.png`."""
        if not any(item.is_mask or item.channel for item in items):
            self.bundles += [Bundle([item]) for item in items]
            return
        for group in grouped(items, lambda item: item.key).values():
            if _repeats([item for item in group if not item.is_mask]):
                # `a 1.png` and `a_1.png` are two pictures.
                for exact in grouped(group, lambda item: item.subject).values():
                    self._add(exact, None, apart=True)
            else:
                self._add(group, None)

    def add_volumes(self, items: list[Item], depth: int, *, patient: bool, apart: bool) -> None:
        """Pair the volumes that share their first `depth` folders, which may be a patient's.

        They are one scan unless something repeats. Then the headers' patients, the next
        folders and the file names are tried in turn as what tells the scans apart.
        """
        images = [item for item in items if not item.is_mask]
        named = [item for item in images if item.channel]
        channels = {item.channel for item in named}
        people = {item.stored.header.patient for item in images}
        if len(people - {""}) > 1:
            for group in grouped(items, lambda item: item.stored.header.patient).values():
                self.add_volumes(group, depth, patient=True, apart=apart)
            return
        masks = [item for item in items if item.is_mask]
        patient = patient or "" not in people
        spares = any(item.spare for item in images)
        # Outside a patient's folder, only several sequences suggest that files belong together.
        lone_file = len(channels) < 2 and not (patient or spares) and len(images) > 1
        if not (_repeats(named or images) or lone_file) or (patient and spares and not named):
            self._add(items, depth)
            return

        def divides(groups: Iterable[list[Item]]) -> bool:
            held = [{item.channel for item in group if not item.is_mask} for group in groups]
            return len(held) > 1 and any(channels <= one for one in held)

        by_folder = grouped(items, lambda item: tuple(item.folders[: depth + 1]))
        by_name = grouped(items, lambda item: item.key)
        each_has_mask = len(masks) >= len(images)
        if len(by_folder) == 1 and all(len(item.folders) > depth for item in items):
            self.add_volumes(items, depth + 1, patient=patient, apart=apart)
        elif patient and not (named or apart or each_has_mask or _named_alike(images)):
            self._add(items, depth)
        elif all(len(item.folders) > depth for item in items) and divides(by_folder.values()):
            for group in by_folder.values():
                if channels and not any(item.channel or item.is_mask for item in group):
                    self.unused += group
                else:
                    self.add_volumes(group, depth + 1, patient=patient, apart=apart)
        elif divides(by_name.values()) or not (patient and named):
            for group in by_name.values():
                if patient and named and not any(item.channel or item.is_mask for item in group):
                    self.unused += group
                else:
                    self._add(group, None, apart=True)
        else:
            self._add(items, depth)

    def _add(self, items: list[Item], depth: int | None, *, apart: bool = False) -> None:
        masks = [item for item in items if item.is_mask]
        images = [item for item in items if not item.is_mask]
        if named := [item for item in images if item.channel]:
            self.unused += [item for item in images if not item.channel]
            self.bundles.append(Bundle(named, masks, depth))
        elif spare := next((item for item in images if item.spare), None):
            # A scan that has only other sequences must be reported, not forgotten.
            self.bundles.append(Bundle([spare], masks, depth))
        elif apart and images and not masks:
            self.bundles += [Bundle([image]) for image in images]
        elif images:
            self.bundles.append(Bundle(images, masks, depth))
        else:
            self.stray_masks += masks


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def series_names(names: list[str]) -> list[str]:
    """For each picture, the name of the numbered series that it is a slice of, else empty.

    Slices are in one folder, and their names differ only in the last number.
    """
    templates = [re.sub(r"\d+(?=[^\d/]*\.\w+$)", "*", name, count=1) for name in names]
    series = [one for one, times in Counter(templates).items() if times > 1 and "*" in one]
    folders = Counter(template.rpartition("/")[0] for template in series)
    titles = {}
    for template in series:
        folder = template.rpartition("/")[0]
        titles[template] = folder if folder and folders[folder] == 1 else template
    return [titles.get(template, "") for template in templates]


def _repeats(images: list[Item]) -> bool:
    return len({item.channel for item in images}) < len(images)


def _named_alike(images: list[Item]) -> bool:
    """Whether files are one kind of scan in folders of their own, such as one for each visit."""
    kinds = {item.stored.header.description or item.stored.stem for item in images}
    return len(kinds) == 1


def _names(items: list[Item]) -> str:
    return some([item.stored.name for item in items], 6)
