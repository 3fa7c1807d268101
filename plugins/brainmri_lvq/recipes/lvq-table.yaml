description: A feature table scaled to 0..1, round-off LVQ1 at the paper's settings, 50 shuffles.
model:
  - minmax
  # The paper rounds to whole numbers, which on this scale would make most vectors tie.
  - lvq1: {vectors: 40, iterations: 2000, rate: 0.3, decimals: 1}
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
