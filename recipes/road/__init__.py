"""Trains and scores the shipped `road` detector."""
