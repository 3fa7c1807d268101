description: Outlines what grows from the brain's brightest patch of tissue, through the stack.
outline:
  - brain_mask
  - median: {size: 5}
  # A whole stack holds more small bright things than one slice, so the seed is larger.
  - region_growing: {seeds: brightest, patch: 0.06, dimensions: 3}
  - opening: {radius: 3}
  - largest_region: {dimensions: 3}
  - fill_holes
