"""A synthetic cohort that looks like FLAIR brain MRI, for the demo and for tests.

`brainmri_phantom.patient.make_patient` makes one patient's arrays, and
`brainmri_phantom.cohort.write_cohort` writes a dataset. Both can be imported from here.
"""

from pathlib import Path

import lazy_loader

from brainmri_framework import hookimpl

BRAINMRI_API = 1

__getattr__, *_ = lazy_loader.attach(
    __name__, submod_attrs={"cohort": ["write_cohort"], "patient": ["Patient", "make_patient"]}
)


@hookimpl
def brainmri_demo_cohort(folder: Path, seed: int) -> Path:
    from brainmri_phantom.cohort import write_cohort

    return write_cohort(folder, seed=seed)
