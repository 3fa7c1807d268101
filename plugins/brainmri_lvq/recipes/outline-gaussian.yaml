description: Outlines the largest part of the brightest of three Gaussians in the brain's histogram.
outline:
  - brain_mask
  - median: {size: 5}
  - gaussian_search: {modes: 3, keep: brightest, dimensions: 3}
  - opening: {radius: 3}
  - largest_region: {dimensions: 3}
  - fill_holes
