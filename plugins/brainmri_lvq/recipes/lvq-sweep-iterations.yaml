description: The LVQ paper's Figure 7a, accuracy against the number of iterations.
recipes: [lvq-table]
vary:
  model.lvq1.iterations: [250, 500, 1000, 2000, 5000, 10000]
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
split_by: sample
