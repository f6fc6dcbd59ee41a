"""Models of an amount, as scikit-learn regressors."""
