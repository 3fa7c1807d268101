description: Tumour type from a given box, as tumor-type with frozen DINOv2 features added.
image:
  - given_region
features:
  - rings
  - position
  - asymmetry: {about: region, spans: [15, 30, 60, 100]}
  - hog: {view: head, signed: true}
  - embedding: {model: facebook/dinov2-small, layers: [8, 12], pools: [summary, region]}
model:
  - standardize
  - lssvm
resampler:
  kfold: {folds: 5}
