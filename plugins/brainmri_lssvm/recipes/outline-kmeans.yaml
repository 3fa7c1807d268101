description: Outlines the largest patch of the brain's brightest k-means tissue.
outline:
  - brain_mask
  - kmeans: {clusters: 4, keep: brightest}
  - largest_region
