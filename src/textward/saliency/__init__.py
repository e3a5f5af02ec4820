"""How much each word matters to a model's answer."""
