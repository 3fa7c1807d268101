description: The three papers' methods, head to head.
recipes: [lvq, lssvm, pnn]
