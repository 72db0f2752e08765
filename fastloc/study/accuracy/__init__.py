"""Measure how accurate a model is, and find the weak spots of a survey."""
