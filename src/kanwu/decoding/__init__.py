"""Propose, rank, verify and decide."""
