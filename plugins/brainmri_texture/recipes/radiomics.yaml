description: One label for each scan, from 3-D intensity, texture and shape inside a given mask.
data: {unit: scan}
image:
  # MRI has no fixed unit, so intensities are first set against the patient's own brain.
  - brain_mask
  - normalize: {method: robust}
  - given_region
features:
  - first_order: {levels: 32, range: region}
  - glcm: {levels: 32, range: region}
  - shape
model:
  - standardize
  - select_features: {count: 8, max_correlation: 0.9}
  - logistic_regression: {balanced: true}
resampler:
  kfold: {folds: 5}
