description: ''
resampler:
  kfold: {folds: 2}
seed: 0
split_by: patient
permutations: 0
set: {}
recipes:
- features:
  - first_order:
      features: [mean, maximum]
  name: nearest
  model: [nearest_vector]
- features:
  - first_order:
      features: [mean, maximum]
  name: pnn
  model: [pnn]
datasets:
  arrays:
    path: '<dataset 0>'
vary: {}
variants: {}
metric: balanced_accuracy
external: {}
baselines: false
