"""Decides a dataset's channels once, from its files and the `planes` and `channels` keys."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from brainmri_framework.data.files import Stored, UnreadableError, blamed_on_file
from brainmri_framework.data.findings import Findings
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.naming import GREY, channel_among
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.sources import Settings
from brainmri_framework.errors import InputError, unknown

FILES_ASKED = 15


class UnknownChannelError(InputError):
    """The data lacks a channel that was asked for."""

    def __init__(self, message: str, available: Sequence[str]) -> None:
        super().__init__(message)
        self.available = list(available)


def chosen_channels(
    available: Sequence[str], options: DataOptions
) -> tuple[tuple[str, ...], str | None]:
    """The channels to use, and the one to align to."""

    def found(name: str, key: str) -> str:
        if channel := channel_among(name, available):
            return channel
        hint = ""
        if list(available) == [GREY]:
            hint = " Name a picture's planes in data.planes, or files' patterns in data.channels."
        cause = unknown("channel", name, available)
        raise UnknownChannelError(f"{options.path}: data.{key}: {cause}{hint}", available)

    channels = dict.fromkeys(found(name, "channels") for name in options.channels or available)
    return tuple(channels), options.align_to and found(options.align_to, "align_to")


def has_custom_planes(images: Sequence[Stored]) -> tuple[str, ...]:
    """The customary names of the planes of most of these pictures, or none."""
    votes: Counter[tuple[str, ...]] = Counter()
    for image in images[:: -(-len(images) // FILES_ASKED)]:
        with contextlib.suppress(UnreadableError), blamed_on_file():
            votes[image.reader().plane_names(Path(image.paths[0]))] += 1
    return votes.most_common(1)[0][0] if votes else ()


def settings_for(
    listing: Listing, options: DataOptions, findings: Findings, labelled: bool
) -> Settings:
    """How to read every scan. A scan that lacks a channel gets a fault."""
    parts = listing.rows["part"]
    if listing.channels:
        channels, align_to = chosen_channels(listing.channels, options)
        lacking = parts.map(lambda p: ", ".join(c for c in listing.channels if c not in p.images))
        remedy = ". Add what is missing, or choose the channels to use with data.channels."
        listing.blame(lacking != "", "it has no " + lacking + remedy)
        return Settings(channels, (), align_to, options.plane)
    images = [part.images[""] for part in parts if "" in part.images]
    planes = () if options.planes == [GREY] else tuple(options.planes or ())
    if images and not options.planes and (custom := has_custom_planes(images)):
        asked = options.channels and all(channel_among(c, custom) for c in options.channels)
        if asked or listing.layout == "patients":
            planes = custom
        else:
            findings.note(
                "Three-plane pictures were taken as colour and made grey. "
                f"If the planes are sequences, name them: data.planes: [{', '.join(custom)}]."
            )
    unnamed_volumes = not (planes or labelled) and all(image.header.volume for image in images)
    if unnamed_volumes and len(options.channels or ()) == 1:
        planes = tuple(options.channels or ())
        if planes != (GREY,):
            findings.note(f"The files' names tell no sequence; they were taken as {planes[0]}.")
    channels, align_to = chosen_channels(planes or [GREY], options)
    return Settings(channels, planes, align_to, options.plane)
