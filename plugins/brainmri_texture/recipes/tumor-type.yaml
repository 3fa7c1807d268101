description: Tumour type from a given box, by its rings, its place in the head and an LS-SVM.
image:
  - given_region
features:
  - rings
  - position
  - asymmetry: {about: region, spans: [15, 30, 60, 100]}
  - hog: {view: head, signed: true}
model:
  - standardize
  - lssvm
resampler:
  kfold: {folds: 5}
