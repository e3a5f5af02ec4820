"""The bundled sample: 600 model-written, model-labelled review sentences."""

from pathlib import Path

REVIEWS = Path(__file__).with_name("reviews.csv")
