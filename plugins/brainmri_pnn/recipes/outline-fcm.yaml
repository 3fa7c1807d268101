description: Outlines the largest patch of the brain's brightest fuzzy c-means tissue.
outline:
  - brain_mask
  - fcm: {clusters: 4, keep: brightest}
  - largest_region
