"""Measure the time, memory and energy that a model needs."""
