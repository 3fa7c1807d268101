description: Outlines the largest part of the brain's brightest spatial fuzzy c-means tissue.
outline:
  - brain_mask
  # Over the whole stack, so that a slice without tumour need not have a brightest tissue.
  - spatial_fcm: {clusters: 4, keep: brightest, dimensions: 3}
  - opening: {radius: 2}
  - largest_region: {dimensions: 3}
  - fill_holes
