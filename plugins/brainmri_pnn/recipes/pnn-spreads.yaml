description: The PNN at the paper's spreads 1, 2 and 3 and at two narrower ones, with either priors.
recipes: [pnn]
vary:
  model.pnn.spread: [0.25, 0.5, 1, 2, 3]
  model.pnn.priors: [frequency, equal]
