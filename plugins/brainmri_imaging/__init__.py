"""Common image steps: size, intensity, the brain mask, morphology and regions."""

from brainmri_framework import Components, hookimpl

BRAINMRI_API = 1


@hookimpl
def brainmri_filters() -> Components:
    return {
        "resize": "brainmri_imaging.geometry:Resize",
        "resample": "brainmri_imaging.geometry:Resample",
        "normalize": "brainmri_imaging.intensity:Normalize",
        "median": "brainmri_imaging.median:Median",
        "bias_correction": "brainmri_imaging.bias:BiasCorrection",
    }


@hookimpl
def brainmri_segmenters() -> Components:
    return {
        "brain_mask": "brainmri_imaging.brain:BrainMask",
        "otsu": "brainmri_imaging.otsu:Otsu",
        "given_region": "brainmri_imaging.regions:GivenRegion",
        "largest_region": "brainmri_imaging.regions:LargestRegion",
        "fill_holes": "brainmri_imaging.regions:FillHoles",
        "erode": "brainmri_imaging.morphology:Erode",
        "dilate": "brainmri_imaging.morphology:Dilate",
        "opening": "brainmri_imaging.morphology:Opening",
        "closing": "brainmri_imaging.morphology:Closing",
    }
