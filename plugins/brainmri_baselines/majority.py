"""The score that needs no features at all."""

from sklearn.dummy import DummyClassifier


class Majority(DummyClassifier):
    """Always answers the training side's commonest class. Its scores are the classes' shares."""

    def __init__(self) -> None:
        super().__init__(strategy="prior")
