description: The LVQ paper's Experiment I, four LVQs with and without rounding and shuffles.
recipes: [lvq-table]
vary:
  model.classifier: [lvq1, multipass_lvq, hierarchical_lvq, olvq3]
  model.classifier.decimals: [null, 1]
  resampler.multi_randomization.shuffles: [1, 50]
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
split_by: sample
