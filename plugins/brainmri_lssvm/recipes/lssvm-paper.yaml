description: The LS-SVM recipe at the paper's constants, which suit the five features of one channel.
extends: lssvm
set:
  model.lssvm.gamma: 10
  model.lssvm.sigma2: 0.2
