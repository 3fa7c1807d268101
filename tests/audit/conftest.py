import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def head():
    """Draws a head. All have the same skull and ventricle; only the texture follows the seed."""

    def draw(seed, size=160):
        y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
        radius = np.hypot(x / 0.7, y / 0.85)
        noise = np.random.default_rng(seed).normal(size=(size, size))
        texture = cv2.GaussianBlur(noise, (0, 0), size / 100)
        tissue = 100 + 15 * texture / texture.std() + 80 * (radius > 0.9) - 50 * (radius < 0.2)
        return (tissue * (radius < 1)).clip(0, 255).astype(np.uint8)

    return draw
