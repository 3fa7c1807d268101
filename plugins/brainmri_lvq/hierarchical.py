"""Hierarchical LVQ: a second codebook for each cell that the first one gets wrong."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from brainmri_framework import Fraction, NonNegative
from brainmri_lvq.codebook import VectorCount, memberships
from brainmri_lvq.competition import Floats, Integers, winners
from brainmri_lvq.lvq import LVQ1


@dataclass(eq=False, repr=False, kw_only=True)
class HierarchicalLVQ(LVQ1):
    """Hierarchical LVQ: LVQ1, with a further LVQ1 inside each busy cell that makes mistakes.

    A vector's cell is the samples that it wins. A sub-model is kept only if it labels more of
    the cell's training samples rightly than the vector did. It then scores that cell's samples.

    Parameters
    ----------
    sub_vectors
        The size of each sub-model's codebook.
    least_wins
        The share of the training samples that a vector must win to get a sub-model.
    least_errors
        The share of those that it must get wrong.
    overlap
        A sub-model also learns from samples beyond its cell's border, whose distance to its
        vector is within `1 + overlap` times that to their own.
    """

    sub_vectors: VectorCount = 10
    least_wins: Fraction = 0.01
    least_errors: Fraction = 0.1
    overlap: NonNegative = 0.1

    def _learn(self, rows: Floats, labels: Integers, random: np.random.Generator) -> None:
        super()._learn(rows, labels, random)
        cells = winners(rows, self.vectors_)
        own_distances = np.linalg.norm(rows - self.vectors_[cells], axis=1)
        wins = np.bincount(cells)
        errors = np.bincount(cells, labels != self.vector_labels_[cells])
        troubled = (wins >= self.least_wins * len(rows)) & (errors >= self.least_errors * wins)
        self.sub_models_: dict[int, tuple[Floats, Integers]] = {}
        for cell in np.flatnonzero(troubled & (errors > 0)).tolist():
            inside = cells == cell
            distances = np.linalg.norm(rows - self.vectors_[cell], axis=1)
            near = inside | (distances < (1 + self.overlap) * own_distances)
            vectors, names = self._codebook(rows[near], labels[near], self.sub_vectors, random)
            if (names[winners(rows[inside], vectors)] != labels[inside]).sum() < errors[cell]:
                self.sub_models_[cell] = (vectors, names)

    def _scores(self, rows: Floats) -> Floats:
        scores = super()._scores(rows)
        cells = winners(rows, self.vectors_)
        for cell, (vectors, names) in self.sub_models_.items():
            if (inside := cells == cell).any():
                scores[inside] = memberships(rows[inside], vectors, names, len(self.classes_))
        return scores
