description: K-means tissues, five statistics and an LS-SVM whose width comes from the data.
image:
  - kmeans: {clusters: 4, keep: foreground}
features:
  - first_order: {features: [mean, variance]}
  - glcm: {levels: 256, features: [contrast, asm, correlation]}
model:
  - standardize
  - lssvm: {kernel: rbf, gamma: 10}
outline:
  - brain_mask
  - kmeans: {clusters: 4, keep: brightest}
  - largest_region
resampler:
  kfold: {folds: 5}
