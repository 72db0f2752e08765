"""The three papers' experiments, repeated on public surveys."""
