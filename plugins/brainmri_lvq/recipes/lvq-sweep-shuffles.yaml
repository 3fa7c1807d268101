description: The LVQ paper's Figure 7d, mean and best accuracy against the number of shuffles.
recipes: [lvq-table]
vary:
  resampler.multi_randomization.shuffles: [10, 20, 30, 40, 50, 60, 70, 80, 90, 100]
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
split_by: sample
