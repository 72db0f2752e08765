"""The methods of the three papers: boosted C4.5, the hybrid model and the filter cascade."""
