"""Reading files, class names, sampling and splitting."""
