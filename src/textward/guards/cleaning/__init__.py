"""The `clean` guard: undoes disguised and misspelt words, and leaves ordinary text as it is."""
