"""Words, edits and lexicons."""
