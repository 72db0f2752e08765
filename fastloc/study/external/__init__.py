"""Users' own methods in a study: objects, scikit-learn estimators and files of predictions."""
