"""What each kind of component must do. Readers are in `reading.py`.

For every kind:

- The constructor only stores its parameters. Their annotations validate recipes, and the
  docstring's "Parameters" section describes them. A "References" section is cited in reports.
- A parameter named `seed` or `random_state` that is left at None gets the recipe's seed.
- Learned state ends in `_` and is plain data: numbers, text, lists, dicts, arrays and
  scikit-learn estimators. Any other class in it is named in `saved_types`, a class attribute.
- A filter, segmenter or extractor learns if it has `fit(self, examples: Sequence[Example])`.
  It is then copied and fitted for each split, on the training side alone. If it also has
  `summarize(self, example)`, that runs once for each scan and `fit` receives what it returned.
- `needs_stack = True` says that a step looks across slices, so that a model trained on stacks
  refuses single pictures. `cache_token(self) -> str` adds outside state, such as a file of
  weights, to the cache's key. A fitted `note_` is a sentence to print beside the result.

Transformers and classifiers follow scikit-learn, and samplers follow imbalanced-learn. A `fit`
that has a `groups` parameter receives each row's patient group. A classifier may offer
`predict_candidates(X, y, X_new, candidates)`, which returns the predicted labels for each dict
of parameters in `candidates`; tuning then calls it instead of fitting each candidate anew.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Interval
from numpy.typing import ArrayLike, NDArray

from brainmri_framework.scan import Mask, Scan, Slice

if TYPE_CHECKING:
    import pandas as pd

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Interval(ge=0, le=1)]

Features = Mapping[str, ArrayLike]
"""Names with finite numbers. A name may hold a vector, whose entries become `name_0`, ..."""


@dataclass(frozen=True)
class Nested:
    """Marks a parameter that is itself a component: `Annotated[Any, Nested("classifier")]`."""

    kind: str


@dataclass(frozen=True, eq=False)
class Example:
    """A training scan, after the steps before the one that is being fitted.

    `fit` gets a lazy sequence of these: each access loads a scan, so keep only what you need.
    """

    scan: Scan
    mask: Mask | None
    """The true tumour mask on the scan's grid, where the dataset has one."""
    labels: tuple[str, ...]
    """The label of each slice; empty text for a slice that is not a training sample."""
    group: int
    """Scans of one patient share it. Keep a group whole in any inner split."""


class Filter:
    """Changes a scan's pixels. Write `filter_slice`, or `apply` to see the whole scan."""

    def filter_slice(self, image: Slice) -> ArrayLike:
        """Return the new pixels of one slice of one channel."""
        raise NotImplementedError("a filter needs filter_slice(image) or apply(scan)")

    def apply(self, scan: Scan) -> Scan:
        """Return `scan.with_pixels(...)`."""
        channels = (scan.slices(channel) for channel in range(len(scan.channels)))
        filtered: Any = [[self.filter_slice(image) for image in c] for c in channels]
        return scan.with_pixels(filtered)


class Segmenter:
    """Sets or refines a scan's region. Write `segment_slice`, or `apply` to see the whole scan.

    `segment_slice` sees the channel named by the segmenter's `channel` parameter, if it has
    one, and otherwise the scan's lead channel.
    """

    uses_given_region: ClassVar[bool] = False
    """Whether it reads `scan.given_region`. No Dice is scored for a recipe with such a step."""

    def segment_slice(self, image: Slice) -> ArrayLike:
        """Return the new region of one slice."""
        raise NotImplementedError("a segmenter needs segment_slice(image) or apply(scan)")

    def apply(self, scan: Scan) -> Scan:
        """Return `scan.with_region(...)`."""
        channel = scan.channel_index(getattr(self, "channel", None))
        regions: Any = [self.segment_slice(image) for image in scan.slices(channel)]
        return scan.with_region(regions)


class Extractor:
    """Gives named numbers for each sample. Write `extract_slice`, or `extract` for whole scans."""

    def extract_slice(self, image: Slice) -> Features:
        """Return the features of one slice of one channel."""
        raise NotImplementedError("an extractor needs extract_slice(image) or extract(scan)")

    def extract(self, scan: Scan) -> Features:
        """Return features with one entry for each slice: (slices,) or (slices, length)."""
        by_channel = []
        for channel in range(len(scan.channels)):
            rows = [self.extract_slice(image) for image in scan.slices(channel)]
            by_channel.append({name: np.array([row[name] for row in rows]) for name in rows[0]})
        return name_by_channel(scan, by_channel)

    def extract_volume(self, scan: Scan) -> Features:
        """Return the features of the scan as one sample.

        By default: the slices' features, averaged with the region's area as the weight.
        """
        areas = scan.region.sum(axis=(1, 2))
        weights = areas if areas.any() else None
        return {
            name: np.average(np.asarray(values, dtype=float), axis=0, weights=weights)
            for name, values in self.extract(scan).items()
        }


def name_by_channel(scan: Scan, by_channel: Sequence[Features]) -> Features:
    """Join the features of each channel; with several, a name starts with its channel's."""
    if len(by_channel) == 1:
        return by_channel[0]
    return {
        f"{channel}.{name}": values
        for channel, features in zip(scan.channels, by_channel, strict=True)
        for name, values in features.items()
    }


class ColumnExtractor:
    """An extractor that reads a manifest's or clinical table's columns, and no pixels.

    The table holds text, empty where a value is missing. It has only the columns that `names`
    lists; the core refuses the label and the ID.
    """

    names: Sequence[str]

    def fit(self, table: pd.DataFrame) -> Any:
        """Learn from the training rows."""
        raise NotImplementedError("a column extractor needs fit(table)")

    def transform(self, table: pd.DataFrame) -> Features:
        """Return features with one entry for each row."""
        raise NotImplementedError("a column extractor needs transform(table)")


@dataclass(frozen=True, eq=False)
class Samples:
    """What a resampler may know: one entry for each sample."""

    labels: NDArray[Any]
    groups: NDArray[np.intp]
    """Samples of one patient, and copies of one picture, share a group."""
    columns: pd.DataFrame | None = None
    """Text: `sample`, `patient`, `side` (`train`, `test` or empty), and the dataset's columns."""


class Split(NamedTuple):
    """The row numbers on each side of one split."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]
    name: str = ""
    """What is held out, such as a site. Named splits are also scored one by one."""
    note: str = ""
    """Anything that the user should be told, such as samples that were dropped."""


class Resampler:
    """Yields splits. The core refuses any split that has a group on both sides.

    Splits in a row that test every sample once are scored together, as one repeat.
    """

    def split(self, samples: Samples) -> Iterator[Split]:
        """Yield the splits, or raise `InputError` if the samples cannot be split this way."""
        raise NotImplementedError("a resampler needs split(samples)")
