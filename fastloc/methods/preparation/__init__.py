"""What `auto` and the tree methods do with a survey before they learn from it."""
