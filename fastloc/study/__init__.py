"""Studies of models and surveys: accuracy, cost and energy, with their tables and figures."""
