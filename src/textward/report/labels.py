"""A multi-label prediction in the terminal."""

from textward.models.multi_label import LabelsPrediction
from textward.text.display import printable


def labels_line(prediction: LabelsPrediction) -> str:
    """The labels that pass or "-", every label's score, and the text, with tabs between them."""
    scores = " ".join(f"{label}={score:.4f}" for label, score in prediction.scores.items())
    cells = printable(",".join(prediction.labels) or "-"), printable(scores), printable(prediction.text, 200)
    return "\t".join(cell.replace("\n", " ").replace("\t", " ") for cell in cells)
