"""Runs a frozen vision model and gives the feature maps of its layers."""

from __future__ import annotations

import functools
import inspect
import json
import math
from typing import Any, NamedTuple

import numpy as np

from brainmri_deep.checkpoint import Checkpoint
from brainmri_framework import InputError, Pixels, import_extra

IMAGENET_SCALING = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


class Layer(NamedTuple):
    """One layer's output. Each vector has mean 0 and variance 1 over its entries."""

    summary: Pixels
    """The class token, or the mean of the places in a model that has none."""
    places: Pixels
    """A vector for each place of a square grid, row after row."""


class Network:
    """A model from `transformers`, on the fastest device there is."""

    def __init__(self, checkpoint: Checkpoint, layers: tuple[int, ...] | None) -> None:
        self.torch = torch = import_extra("torch", "deep", "embedding")
        self.folder, self.layers = checkpoint.folder, layers
        self.device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self.model = _load(checkpoint, layers).to(self.device).eval()
        self.options = {"output_hidden_states": True}
        if "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters:
            self.options["interpolate_pos_encoding"] = True
        settings = checkpoint.folder / "preprocessor_config.json"
        scaling = IMAGENET_SCALING | (
            json.loads(settings.read_bytes()) if settings.exists() else {}
        )
        self.mean, self.deviation = (
            np.array(scaling[key], np.float32).reshape(-1, 1, 1) for key in IMAGENET_SCALING
        )

    def __call__(self, picture: Pixels) -> list[Layer]:
        """The chosen layers for a square grey picture with values from 0 to 1."""
        planes = getattr(self.model.config, "num_channels", 3)
        scaled = ((picture - self.mean) / self.deviation)[np.arange(planes) % len(self.mean)]
        with self.torch.inference_mode():
            batch = self.torch.from_numpy(scaled[None]).to(self.device)
            states = self.model(pixel_values=batch, **self.options).hidden_states
            if self.layers and max(self.layers) >= len(states):
                raise _no_such_layer(self.folder, max(self.layers), len(states) - 1)
            return [self._layer(states[number][0]) for number in self.layers or [-1]]

    def _layer(self, state: Any) -> Layer:
        tokens = state.flatten(1).T if state.ndim == 3 else state
        vectors = self.torch.nn.functional.layer_norm(tokens, tokens.shape[1:]).cpu().numpy()
        # A transformer puts its class token, and any registers, before the grid.
        places = vectors[-(math.isqrt(len(vectors)) ** 2) :]
        return Layer(vectors[0] if len(places) < len(vectors) else places.mean(axis=0), places)


@functools.lru_cache(maxsize=4)
def network(checkpoint: Checkpoint, layers: tuple[int, ...] | None) -> Network:
    """Load a model once for each process."""
    return Network(checkpoint, layers)


def _load(checkpoint: Checkpoint, layers: tuple[int, ...] | None) -> Any:
    transformers = import_extra("transformers", "deep", "embedding")
    safetensors = import_extra("safetensors", "deep", "embedding")
    # It would report the layers that we leave out. Missing weights are checked below.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = checkpoint.folder
    local = {"trust_remote_code": False, "local_files_only": True}
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **local)
        if getattr(config, "quantization_config", None):
            raise InputError(f"{folder}: quantised models can fetch code. Use the plain weights.")
        if layers and "num_hidden_layers" in vars(config):
            if max(layers) > config.num_hidden_layers:
                raise _no_such_layer(folder, max(layers), config.num_hidden_layers)
            config.num_hidden_layers = max(layers)
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype="float32",
            # Left open, the model's settings could name a kernel to be fetched and run.
            attn_implementation="eager",
            output_loading_info=True,
            **local,
        )
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{folder}: cannot load this model. It must be complete and of a type that is built "
            f"into transformers, since its own code is never run. The library said: {error}"
        ) from error
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise InputError(f"{folder}: the model's weights lack {missing[0]}. Fetch it again.")
    if model.main_input_name != "pixel_values":
        raise InputError(f"{folder}: this is not a model of pictures alone, such as DINOv2 or ViT.")
    return model


def _no_such_layer(folder: object, layer: int, last: int) -> InputError:
    return InputError(f"{folder}: `layers` asks for layer {layer}, but the model's last is {last}.")
