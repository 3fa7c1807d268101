description: Outlines the largest part of the brain's brightest k-means tissue.
outline:
  - brain_mask
  - kmeans: {clusters: 4, keep: brightest, dimensions: 3}
  - opening: {radius: 2}
  - largest_region: {dimensions: 3}
  - fill_holes
