description: Predicts the label from the slice's position in its stack alone.
features:
  - stack_position
model:
  - random_forest: {trees: 50, max_depth: 3, balanced: true}
