"""Pages and figures, drawn from records only."""
