description: K-means tissues, five statistics and an LS-SVM whose width comes from the data.
data: {}
image:
- kmeans: {clusters: 4, keep: foreground, dimensions: 2, channels: null, seed: null}
features:
- first_order:
    features: [mean, variance]
    levels: 32
    range: scan
    bin_width: null
- glcm:
    features: [contrast, asm, correlation]
    distance: 1
    directions: averaged
    volume: '3d'
    levels: 256
    range: scan
    bin_width: null
model:
- standardize
- lssvm: {kernel: rbf, gamma: 10.0, sigma2: null, relative_width: 1.0, degree: 3, offset: null, class_weight: null,
    exact_up_to: 8000, landmarks: 2000, random_state: null}
outline:
- brain_mask: {channel: null}
- kmeans: {clusters: 4, keep: brightest, dimensions: 2, channels: null, seed: null}
- largest_region: {dimensions: 2, count: 1}
resampler:
  kfold: {folds: 2, repeats: 1, seed: null}
seed: 0
split_by: patient
permutations: 0
