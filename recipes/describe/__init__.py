"""Trains and scores the network behind `Lexicon.describe`: `python -m recipes.describe`."""
