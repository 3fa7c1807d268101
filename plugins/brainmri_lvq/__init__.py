"""Round randomized learning vector quantization (Abdullah et al., 2016)."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_filters() -> Components:
    return {
        "high_pass": "brainmri_lvq.high_pass:HighPass",
        "enhance": "brainmri_lvq.high_pass:Enhance",
        "subtract": "brainmri_lvq.subtraction:Subtract",
        "combine": "brainmri_lvq.subtraction:Combine",
    }


@hookimpl
def brainmri_segmenters() -> Components:
    return {
        "region_growing": "brainmri_lvq.region_growing:RegionGrowing",
        "region_partition": "brainmri_lvq.region_partition:RegionPartition",
        "gaussian_search": "brainmri_lvq.gaussian_search:GaussianSearch",
    }


@hookimpl
def brainmri_classifiers() -> Components:
    return {
        "lvq1": "brainmri_lvq.lvq:LVQ1",
        "olvq1": "brainmri_lvq.lvq:OLVQ1",
        "lvq2": "brainmri_lvq.lvq:LVQ2",
        "lvq21": "brainmri_lvq.lvq:LVQ21",
        "lvq3": "brainmri_lvq.lvq:LVQ3",
        "olvq3": "brainmri_lvq.lvq:OLVQ3",
        "multipass_lvq": "brainmri_lvq.multipass:MultipassLVQ",
        "hierarchical_lvq": "brainmri_lvq.hierarchical:HierarchicalLVQ",
        "som": "brainmri_lvq.som:SOM",
        "rbf_network": "brainmri_lvq.rbf_network:RBFNetwork",
    }


@hookimpl
def brainmri_resamplers() -> Components:
    return {"multi_randomization": "brainmri_lvq.multi_randomization:MultiRandomization"}


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
