description: Outlines the largest patch of the brain's brightest spatial fuzzy c-means tissue.
outline:
  - brain_mask
  - spatial_fcm: {clusters: 4, keep: brightest}
  - largest_region
