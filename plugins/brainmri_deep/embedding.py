"""Features from a frozen pretrained vision model, pooled over the places that matter."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Interval, MinLen

from brainmri_deep.checkpoint import content_digest, find_checkpoint
from brainmri_deep.network import network
from brainmri_framework import Count, Extractor, Features, Pixels, Slice
from brainmri_texture.views import Framing, Head, cut

Pool = Literal["summary", "mean", "centre", "bright", "region"]


def place_weights(pool: Pool, picture: Pixels, region: Pixels, side: int) -> Pixels:
    """How much each place of a (side, side) grid counts. The weights add up to 1."""
    offsets = (np.arange(side, dtype=np.float32) + 0.5) / side - 0.5
    weights = np.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * 0.25**2))
    if pool == "mean":
        weights[:] = 1
    elif pool == "bright":
        weights *= cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA) ** 3
    elif pool == "region":
        weights = cv2.resize(region, (side, side), interpolation=cv2.INTER_AREA)
    weights = weights.ravel() if weights.any() else np.ones(side**2, np.float32)
    return weights / weights.sum()


@dataclass
class Embedding(Framing, Extractor):
    """What a frozen pretrained vision model sees in each slice. It needs the extra `deep`.

    Each channel is shown to the model as a grey picture, scaled from the background to the head's
    brightest tissue. One pass gives a vector for each place of a grid, and these are pooled.

    Parameters
    ----------
    model
        A name on the Hugging Face hub, or a folder. Any vision model that is built into
        `transformers` will do, with safetensors weights. A model's own code is never run.
    revision
        A branch, tag or commit on the hub. Give a commit to keep results fixed.
    size
        The picture's side in pixels.
    layers
        Which layers to read, counted from 1; by default the last. A transformer's layers beyond
        these are not run.
    pools
        `summary`: the class token, or the mean in a model without one. The others average the
        places: `mean` evenly, `centre` with a Gaussian weight, `bright` with that weight times the
        cube of the brightness, and `region` by how much of each lies in the region.
    spread
        Also give the standard deviation over the places, for each pool but `summary`.

    References
    ----------
    Oquab et al. (2024). DINOv2: Learning robust visual features without supervision. TMLR.
    """

    model: Annotated[str, MinLen(1)] = "facebook/dinov2-small"
    revision: str | None = None
    size: Annotated[int, Interval(ge=32, le=1024)] = 224
    layers: Annotated[tuple[Count, ...], MinLen(1)] | None = None
    pools: Annotated[tuple[Pool, ...], MinLen(1)] = ("summary",)
    spread: bool = False

    def cache_token(self) -> str:
        """Changes with the model's weights and settings."""
        return content_digest(find_checkpoint(self.model, self.revision))

    def extract_slice(self, image: Slice) -> Features:
        head = Head.find(image.pixels)
        box = self.frame(image, head)
        picture = cut(image.pixels, box, self.size, head.black)
        picture = np.clip((picture - head.black) / (head.white - head.black), 0, 1)
        region = cut(image.region.astype(np.float32), box, self.size, 0)
        numbers = None if self.layers is None else tuple(self.layers)
        layers = network(find_checkpoint(self.model, self.revision), numbers)(picture)
        features = {}
        for number, (summary, places) in zip(numbers or [0], layers, strict=True):
            for pool in self.pools:
                name = f"layer{number}_{pool}" if number else pool
                if pool == "summary":
                    features[name] = summary
                    continue
                weights = place_weights(pool, picture, region, math.isqrt(len(places)))
                features[name] = mean = weights @ places
                if self.spread:
                    features[f"{name}_spread"] = np.sqrt(weights @ (places - mean) ** 2)
        return features
