description: The LS-SVM recipe, with gamma and the kernel's width tuned inside each training side.
extends: lssvm
set:
  model.lssvm.gamma: {tune: {low: 0.1, high: 1000, log: true, steps: 5}}
  model.lssvm.relative_width: {tune: {low: 0.04, high: 25, log: true, steps: 5}}
