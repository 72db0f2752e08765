"""Users' own methods in a study: objects with `fit` and `locate`, and files of predictions."""
