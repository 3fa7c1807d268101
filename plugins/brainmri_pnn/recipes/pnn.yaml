description: PCA of the pixels, a probabilistic neural network, then a spatial fuzzy c-means outline.
features:
  - pixels: {size: 32}
model:
  - pca: {components: 30}
  - pnn
outline:
  - brain_mask
  - spatial_fcm: {clusters: 4, keep: brightest}
  - opening: {radius: 2}
  - largest_region
  - fill_holes
