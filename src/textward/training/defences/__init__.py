"""The published methods, each as the parts that it changes."""
