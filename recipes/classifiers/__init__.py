"""The recipes of the shipped classifiers `lamps` and `signs`."""
