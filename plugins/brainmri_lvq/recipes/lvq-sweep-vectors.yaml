description: The LVQ paper's Figure 7c, accuracy against the size of the codebook.
recipes: [lvq-table]
vary:
  model.lvq1.vectors: [10, 20, 40, 60, 80, 100]
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
split_by: sample
