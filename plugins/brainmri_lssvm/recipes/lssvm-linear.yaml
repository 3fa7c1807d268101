description: The LS-SVM recipe with the linear kernel.
extends: lssvm
set:
  model.lssvm.kernel: linear
