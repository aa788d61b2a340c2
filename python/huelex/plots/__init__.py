"""Figures, drawn with matplotlib, which the `plot` extra installs."""
