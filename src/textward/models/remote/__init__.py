"""Models behind an HTTP URL."""
