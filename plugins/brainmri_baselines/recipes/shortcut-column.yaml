description: Predicts the label from columns such as the site alone. Set features.columns.names.
features:
  - columns: {names: [site]}
model:
  - random_forest: {trees: 50, max_depth: 6, balanced: true}
