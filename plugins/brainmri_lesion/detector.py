"""The segmenter: learns from masks, then outlines tumours and scores each slice."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from brainmri_framework import Count, Example, InputError, Mask, Pixels, Scan, Segmenter
from brainmri_lesion.features import voxel_features
from brainmri_lesion.lesions import lesion_belief, slice_scores
from brainmri_lesion.network import train_network, tumor_probability
from brainmri_lesion.training import training_voxels
from brainmri_lesion.view import View, view_of

MOST_VOXELS = 1_500_000


class Summary(NamedTuple):
    """The training voxels of one scan."""

    channels: tuple[str, ...]
    features: NDArray[np.float16]
    answers: Mask


@dataclass
class LesionDetector(Segmenter):
    """Learn from masks to outline tumours, and to tell which slices show one.

    Each head is brought to one size, pose and intensity scale. A small neural network judges each
    voxel by its surroundings, the other side of the head and the next slices. Every lesion that
    it is confident of is kept, so a scan may have none or several. Slices should be axial.

    Parameters
    ----------
    confidence
        The probability that a lesion must reach, averaged over about a centimetre. Lower finds
        smaller and fainter lesions, and gives more false alarms.
    copies
        How many altered copies of each training scan to learn from as well.
    rounds
        How long to train, in rounds of about 20,000 voxels.
    channel
        The channel that shows the head and the tumour best. By default `flair`, or else the first.
    seed
        Decides the copies, the training voxels and the network's start.
    """

    needs_stack: ClassVar[bool] = True
    example_parameters: ClassVar[dict[str, int]] = {"copies": 3, "rounds": 2}
    confidence: Annotated[float, Interval(gt=0, lt=1)] = 0.75
    copies: Annotated[int, Interval(ge=0, le=100)] = 6
    rounds: Count = 100
    channel: str | None = None
    seed: int | None = None

    def summarize(self, example: Example) -> Summary | None:
        """Sample a scan's training voxels. None if it has no mask or shows nothing."""
        if example.mask is None:
            return None
        scan, labelled = example.scan, np.array(example.labels) != ""
        lead = scan.channel_index(self.channel)
        # Seeded by content, so that scans are altered differently, in any order or process.
        random = np.random.default_rng([self.seed or 0, zlib.crc32(scan.pixels.data)])
        parts = list(training_voxels(scan, lead, example.mask, labelled, self.copies, random))
        if not parts:
            return None
        features, answers = zip(*parts, strict=True)
        rows = np.concatenate(features, dtype=np.float16)
        return Summary(scan.channels, np.ascontiguousarray(rows), np.concatenate(answers))

    def fit(self, summaries: Sequence[Summary | None]) -> Self:
        """Train on what `summarize` returned for each training scan."""
        random = np.random.default_rng(self.seed or 0)
        features, answers = [], []
        for summary in filter(None, summaries):
            kept = random.permutation(len(summary.answers))[: MOST_VOXELS // len(summaries)]
            features.append(summary.features[kept])
            answers.append(summary.answers[kept])
            self.channels_ = list(summary.channels)
        if not any(part.any() for part in answers):
            raise InputError(
                "lesion_detector learns from tumour masks, but no training scan has a mask that "
                "marks a tumour. Name the masks with `data.mask` or a manifest's `mask` column. "
                "For scans with labels only, use a recipe with `features` and `model`."
            )
        if unused := len(summaries) - len(answers):
            self.note_ = (
                f"lesion_detector learned nothing from {unused} of {len(summaries)} training "
                "scans, which have no mask or are blank. Give a healthy scan an empty mask."
            )
        rows, channels = np.concatenate(features), len(self.channels_)
        self.network_ = train_network(rows, np.concatenate(answers), channels, self.rounds, random)
        return self

    def apply(self, scan: Scan) -> Scan:
        if list(scan.channels) != self.channels_:
            raise InputError(
                f"lesion_detector was trained on the channels {', '.join(self.channels_)}, but "
                f"this scan has {', '.join(scan.channels)}. Give the same channels, in that order."
            )
        if (seen := view_of(scan, scan.channel_index(self.channel))) is None:
            return scan.with_region(np.zeros(scan.shape), tumor_scores=np.zeros(scan.shape[0]))
        view, frame, step = seen
        probability = self._probability(view, step) * frame.enter(scan.region)
        belief = lesion_belief(probability, step, self.confidence)
        scores = slice_scores(belief)
        outline = (frame.leave(belief) > 0.5) & scan.region & (scores >= 0.5)[:, None, None]
        return scan.with_region(outline, tumor_scores=scores)

    def _probability(self, view: View, step: int) -> Pixels:
        """Thin slices are dealt into `step` stacks, each with slices about 5 mm apart."""
        probability = np.zeros(view.head.shape, dtype=np.float32)
        for start in range(step):
            part = view[start::step]
            features = voxel_features(part, np.flatnonzero(part.head))
            probability[start::step][part.head] = tumor_probability(self.network_, features)
        return probability
