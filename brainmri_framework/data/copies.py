"""Finds the samples whose fingerprints match, in time close to linear.

Comparing all pairs would be quadratic. Instead the codes are sorted by a random choice of their
bits, many times over, and each is compared with its neighbours in that order: copies agree in most
bits, so they soon land side by side (Charikar, "Similarity Estimation Techniques from Rounding
Algorithms", 2002).
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.data.fingerprints import FREQUENCIES, decode

Pairs = NDArray[np.intp]
Signs = NDArray[np.uint64]

BLOCK_BITS = (FREQUENCIES // 2) ** 2
MOST_DIFFERENT = (0.18, 0.22)
"""The share of signs in which copies may differ, in each view. Unrelated pictures differ in about
half; two patients who lie alike in the frame come closer in the first view than in the second."""
ORDERS = 24
NEIGHBOURS = 2
MIRRORS = np.array([[0, 0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 1], [0, 1, 1, 0]], dtype=bool)
"""Which blocks of signs each way of mirroring inverts. None inverts the first."""


def find_copies(fingerprints: NDArray[np.uint8]) -> Pairs:
    """Pairs of rows that show one picture: enough of them to connect each set of copies."""
    pairs = np.sort(copies_between(fingerprints, fingerprints), axis=1)
    return _distinct(pairs[pairs[:, 0] < pairs[:, 1]])


def copies_between(fingerprints: NDArray[np.uint8], other_fingerprints: NDArray[np.uint8]) -> Pairs:
    """Pair each row of `fingerprints` that has copies among the others with some of them.

    A copy may be resized, re-encoded, brightened, cropped around the head, mirrored or turned by
    right angles. Nearly blank samples match nothing.
    """
    codes, others = decode(fingerprints), decode(other_fingerprints)
    rows, targets = np.flatnonzero(codes["has_head"]), np.flatnonzero(others["has_head"])
    digests, first = np.unique(others["digest"][targets], return_index=True)
    targets = targets[first]
    exact = rows[np.isin(codes["digest"][rows], digests)]
    pairs = [np.column_stack([exact, targets[np.searchsorted(digests, codes["digest"][exact])]])]
    for view, most in enumerate(MOST_DIFFERENT):
        signs, other_signs = codes["signs"][:, view], others["signs"][:, view]
        asked = np.flatnonzero(signs.any(axis=(1, 2)))
        known = targets[other_signs[targets].any(axis=(1, 2))]
        if len(asked) and len(known):
            queries = np.concatenate([signs[asked], _transposed(signs[asked])])
            query, target = _search(queries, other_signs[known], most).T
            pairs.append(np.column_stack([asked[query % len(asked)], known[target]]))
    return _distinct(np.concatenate(pairs))


def _search(queries: Signs, targets: Signs, most: float) -> Pairs:
    query_block, target_block = queries[:, 0].T.copy(), targets[:, 0].T.copy()
    query_bits, target_bits = _bits(queries[:, 0]), _bits(targets[:, 0])
    random = np.random.default_rng(0)
    steps = np.arange(-NEIGHBOURS, NEIGHBOURS + 1)[:, None]
    candidates = []
    for _ in range(ORDERS):
        chosen = random.choice(BLOCK_BITS, 32, replace=False)
        keys = _keys(target_bits, chosen)
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(keys[order], _keys(query_bits, chosen))
        near = order.take(places + steps, mode="clip")
        # The first block alone rules out nearly every pair, however either is mirrored.
        different = np.zeros(near.shape, dtype=np.uint16)
        for query_word, target_word in zip(query_block, target_block, strict=True):
            different += np.bitwise_count(query_word ^ target_word[near])
        step, query = np.nonzero(different < 1.25 * most * BLOCK_BITS)
        candidates.append(np.column_stack([query, near[step, query]]))
    pairs = _distinct(np.concatenate(candidates))
    return pairs[difference(queries[pairs[:, 0]], targets[pairs[:, 1]]) <= most]


def difference(signs: Signs, other_signs: Signs) -> NDArray[np.float64]:
    """The share of signs that differ, under the way of mirroring that fits best."""
    by_block = np.bitwise_count(signs ^ other_signs).sum(axis=-1)[..., None, :] / BLOCK_BITS
    return np.where(MIRRORS, 1 - by_block, by_block).mean(axis=-1).min(axis=-1)


def _bits(words: Signs) -> NDArray[np.uint8]:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1)


def _keys(bits: NDArray[np.uint8], chosen: NDArray[np.intp]) -> NDArray[np.uint32]:
    return np.packbits(bits.take(chosen, axis=1)).view("<u4")


def _transposed(signs: Signs) -> Signs:
    """The signs of the picture with rows and columns swapped."""
    bits = _bits(signs).reshape(-1, 2, 2, FREQUENCIES // 2, FREQUENCIES // 2)
    return np.packbits(bits.transpose(0, 2, 1, 4, 3)).view("<u8").reshape(signs.shape)


def _distinct(pairs: Pairs) -> Pairs:
    span = pairs.max(initial=0) + 1
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] * span + pairs[:, 1]), span))
