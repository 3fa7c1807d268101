description: The LS-SVM against the ordinary SVM, with each kernel.
recipes:
  - lssvm
  - {name: svm, extends: lssvm, set: {model.classifier: svm}}
vary:
  model.classifier.kernel: [linear, polynomial, rbf, sigmoid]
