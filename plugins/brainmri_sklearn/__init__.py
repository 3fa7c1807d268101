"""Resamplers, and scikit-learn's stock transformers and classifiers."""

from brainmri_framework import Components, hookimpl

BRAINMRI_API = 1


@hookimpl
def brainmri_resamplers() -> Components:
    return {
        "kfold": "brainmri_sklearn.resamplers:KFold",
        "holdout": "brainmri_sklearn.resamplers:Holdout",
        "leave_one_patient_out": "brainmri_sklearn.resamplers:LeaveOnePatientOut",
        "leave_one_out": "brainmri_sklearn.given_sides:LeaveOneOut",
        "given_split": "brainmri_sklearn.given_sides:GivenSplit",
    }


@hookimpl
def brainmri_extractors() -> Components:
    return {"columns": "brainmri_sklearn.columns:Columns"}


@hookimpl
def brainmri_transformers() -> Components:
    return {
        "standardize": "brainmri_sklearn.transformers:Standardize",
        "minmax": "brainmri_sklearn.transformers:MinMax",
        "impute": "brainmri_sklearn.transformers:Impute",
        "select_features": "brainmri_sklearn.transformers:SelectFeatures",
        "pca": "brainmri_sklearn.pca:PCA",
        "oversample": "brainmri_sklearn.samplers:Oversample",
        "undersample": "brainmri_sklearn.samplers:Undersample",
        "smote": "brainmri_sklearn.samplers:Smote",
    }


@hookimpl
def brainmri_classifiers() -> Components:
    return {
        "svm": "brainmri_sklearn.classifiers:SVM",
        "logistic_regression": "brainmri_sklearn.classifiers:LogisticRegression",
        "mlp": "brainmri_sklearn.classifiers:MLP",
        "random_forest": "brainmri_sklearn.trees:RandomForest",
        "knn": "brainmri_sklearn.classifiers:KNN",
        "gradient_boosting": "brainmri_sklearn.trees:GradientBoosting",
        "best_of": "brainmri_sklearn.best_of:BestOf",
    }
