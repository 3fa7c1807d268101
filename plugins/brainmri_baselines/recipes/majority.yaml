description: Always answers the commonest class.
features:
  - file_properties  # Costs nothing, and the classifier ignores it.
model:
  - majority
