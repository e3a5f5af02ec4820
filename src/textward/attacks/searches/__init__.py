"""Ways to look for a set of edits that fools the model."""
