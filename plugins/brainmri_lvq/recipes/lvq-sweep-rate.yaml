description: The LVQ paper's Figure 7b, accuracy against the learning rate.
recipes: [lvq-table]
vary:
  model.lvq1.rate: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
split_by: sample
