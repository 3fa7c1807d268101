"""The kinds of component. Each has a hook, `brainmri_<kind>s`."""

KINDS = ("filter", "segmenter", "extractor", "transformer", "classifier", "resampler", "reader")
