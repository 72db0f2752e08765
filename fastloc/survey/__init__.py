"""Surveys: the data, its files, its splits and its metrics."""
