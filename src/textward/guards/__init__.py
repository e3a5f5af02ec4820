"""Guards: stages that clean, inspect and correct a text before a model answers."""
