description: ''
data:
  path: '<dataset 0>'
features:
- first_order:
    features: [mean, maximum]
    levels: 32
    range: scan
    bin_width: null
model:
- pnn: {spread: null, priors: frequency}
resampler:
  kfold: {folds: 2, repeats: 1, seed: null}
seed: 0
split_by: patient
permutations: 0
