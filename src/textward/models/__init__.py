"""Classifiers: everything that scores a batch of inputs."""
