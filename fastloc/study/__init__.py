"""Evaluate and compare methods: their accuracy, their cost, and reports on both."""
