"""Running attacks against a classifier and summing up what they found."""
