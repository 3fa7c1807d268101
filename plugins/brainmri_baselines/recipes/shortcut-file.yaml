description: Predicts the label from the picture's size and file type alone.
features:
  - file_properties
model:
  - random_forest: {trees: 50, min_leaf: 2, balanced: true}
