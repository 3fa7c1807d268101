description: Enhancement, region growing, GLCM texture, four principal components, round-off LVQ1.
image:
  - brain_mask
  - enhance: {kind: butterworth, brightness: 25}
  - median: {size: 5}
  - region_growing: {seeds: brightest}
  - opening: {radius: 3}
  # The paper shows the subtraction, but takes its features from the source under the region.
  - subtract
  - combine
features:
  - glcm:
      features:
        - asm
        - contrast
        - correlation
        - inverse_difference_moment
        - joint_average
        - joint_entropy
        - joint_variance
model:
  - standardize
  - pca: {components: 4}
  - lvq1: {vectors: 40, iterations: 2000, rate: 0.3, decimals: 1}
resampler:
  multi_randomization: {shuffles: 50, test: 0.3}
