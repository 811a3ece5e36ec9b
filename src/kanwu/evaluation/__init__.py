"""Metrics, and readers of labelled data."""
