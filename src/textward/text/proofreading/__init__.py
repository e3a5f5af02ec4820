"""Reading each word as the one that was most likely meant, given the words beside it."""
