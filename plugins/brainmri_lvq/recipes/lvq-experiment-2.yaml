description: The LVQ paper's Experiment II, the round-off LVQs beside four other classifiers.
recipes: [lvq-table]
vary:
  model.classifier:
    - lvq1: {decimals: 1}
    - multipass_lvq: {decimals: 1}
    - hierarchical_lvq: {decimals: 1}
    - olvq3: {decimals: 1}
    - mlp
    - som
    - rbf_network
    - random_forest
  resampler.multi_randomization.shuffles: [1, 50]
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
split_by: sample
