"""Random splits that keep groups whole and classes in proportion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval
from numpy.typing import ArrayLike, NDArray

from brainmri_framework import Count, InputError, Resampler, Samples, Split

Seed = int | np.random.Generator | None
Share = Annotated[float, Interval(gt=0, lt=1)]


def grouped_kfold(labels: ArrayLike, groups: ArrayLike, folds: int, seed: Seed) -> list[Split]:
    """Test every sample once, in `folds` folds. Pass one generator to draw several repeats."""
    counts, group = _class_counts(labels, groups)
    if len(counts) < folds:
        raise InputError(
            f"{folds} folds need at least {folds} patients or groups of copies, but the data has "
            f"{len(counts)}. Ask for fewer folds (resampler.kfold.folds), or add patients."
        )
    fold = _deal(counts, np.full(folds, 1 / folds), np.random.default_rng(seed))[group]
    return [_testing(fold == number) for number in range(folds)]


def grouped_holdout(labels: ArrayLike, groups: ArrayLike, test: float, seed: Seed) -> Split:
    """Set about the share `test` of the samples aside. Every class stays in training."""
    counts, group = _class_counts(labels, groups)
    tested = _deal(counts, np.array([1 - test, test]), np.random.default_rng(seed)) == 1
    for members in (counts > 0).T:
        if tested[members].all():
            tested[members.argmax()] = False
    if not tested.any():
        present = counts > 0
        spare = ~(present & (present.sum(axis=0) == 1)).any(axis=1)
        if not spare.any():
            raise InputError(
                f"none of the {len(counts)} patients or groups of copies can be held out, since "
                "training would lose a class. Add data."
            )
        tested[spare.argmax()] = True
    return _testing(tested[group])


def _class_counts(
    labels: ArrayLike, groups: ArrayLike
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """How many samples of each class each group has, and each sample's row in that table."""
    classes, label = np.unique(np.asarray(labels), return_inverse=True)
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    counts = np.bincount(group * len(classes) + label, minlength=len(names) * len(classes))
    return counts.reshape(len(names), len(classes)), group


def _deal(
    counts: NDArray[np.intp], shares: NDArray[np.float64], random: np.random.Generator
) -> NDArray[np.intp]:
    """Deal the groups out to parts, so that each part gets about its share of every class.

    Each group goes to the part that is shortest of its classes. Groups of the same make-up are
    dealt together, which is what makes 100,000 single samples quick.
    """
    order = random.permutation(len(counts))
    kinds, kind = np.unique(counts[order], axis=0, return_inverse=True)
    members = np.split(order[np.argsort(kind, kind="stable")], np.cumsum(np.bincount(kind))[:-1])
    weights = kinds / counts.sum(axis=0)
    held = np.zeros((len(shares), counts.shape[1]))
    sizes = np.zeros(len(shares))
    part = np.empty(len(counts), dtype=np.intp)
    # Heavy groups go first, so that light ones can even things out. The jitter makes seeds differ.
    for index in np.argsort(-weights.max(axis=1) * random.uniform(0.25, 1, len(kinds))):
        weight = weights[index]
        even = np.repeat(np.arange(len(shares)), (len(members[index]) * shares).astype(int))
        dealt = even.tolist()
        taken = np.bincount(even, minlength=len(shares))
        held += np.outer(taken, weight)
        sizes += taken * kinds[index].sum()
        while len(dealt) < len(members[index]):
            fullness = (held + weight / 2) @ weight / shares / (weight @ weight)
            chosen = np.lexsort((sizes / shares, fullness.round(9)))[0]
            held[chosen] += weight
            sizes[chosen] += kinds[index].sum()
            dealt.append(chosen)
        part[members[index]] = dealt
    for empty in np.flatnonzero(sizes == 0):
        part[np.argmax(part == np.bincount(part).argmax())] = empty
    return part


def _testing(tested: NDArray[np.bool_]) -> Split:
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))


@dataclass
class KFold(Resampler):
    """Cross-validation over patients, with the classes in proportion in every fold.

    Parameters
    ----------
    folds
        How many parts the patients are dealt into. Each part is tested once.
    repeats
        How often to deal anew. Scores are averaged over the repeats.
    seed
        Decides the deal.
    """

    folds: Annotated[int, Ge(2)] = 5
    repeats: Count = 1
    seed: int | None = None

    def split(self, samples: Samples) -> Iterator[Split]:
        random = np.random.default_rng(self.seed or 0)
        for _ in range(self.repeats):
            yield from grouped_kfold(samples.labels, samples.groups, self.folds, random)


@dataclass
class Holdout(Resampler):
    """Tests on a random share of the patients, with the classes in proportion.

    Parameters
    ----------
    test
        About what share of the samples is tested.
    repeats
        How many such splits to draw.
    seed
        Decides the draw.
    """

    test: Share = 0.3
    repeats: Count = 1
    seed: int | None = None

    def split(self, samples: Samples) -> Iterator[Split]:
        random = np.random.default_rng(self.seed or 0)
        for _ in range(self.repeats):
            yield grouped_holdout(samples.labels, samples.groups, self.test, random)


@dataclass
class LeaveOnePatientOut(Resampler):
    """Tests each patient in turn, training on all the others.

    Patients who share a picture count as one. Where patients are unknown, each picture with its
    copies is left out in turn.
    """

    def split(self, samples: Samples) -> Iterator[Split]:
        groups = np.unique(samples.groups)
        if len(groups) < 2:
            raise InputError("leave_one_patient_out needs at least 2 patients, but the data has 1.")
        for group in groups:
            yield _testing(samples.groups == group)
