description: Predicts the label from the head's outline alone.
features:
  - head_outline
model:
  - random_forest: {trees: 50, min_leaf: 3, balanced: true}
