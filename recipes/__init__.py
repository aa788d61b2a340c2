"""Scripts that refit what ships and reproduce the papers' tables: `python -m recipes.NAME`."""
