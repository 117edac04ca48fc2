"""Explains predictions by Shapley values."""
