description: Any labelled pictures, with no box or mask. Frozen DINOv2 features and an LS-SVM.
features:
  - embedding:
      model: facebook/dinov2-small
      layers: [6, 8]
      pools: [summary, bright]
      spread: true
model:
  - standardize
  - lssvm
resampler:
  kfold: {folds: 5}
