description: The PNN's accuracy against its spread, from nearest neighbour to the paper's 1, 2 and 3.
recipes: [pnn]
vary:
  model.pnn.spread: [0.25, 0.5, 1, 2, 3]
