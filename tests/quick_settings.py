"""Settings under which each method and guard is quick on a tiny model."""

BRIEF = {
    "augment": {"attacks": "deepwordbug", "share": 0.03, "max_queries": 50},
    "dtrl": {"attacks": "deepwordbug", "share": 0.1, "max_queries": 50},
    "ascc": {"steps": 2},
    "freelb++": {"steps": 3},
    "infobert": {"beta": 1e-4},  # the paper's suits pretrained embeddings, and flattens random ones
}
SMALL = {
    "ward": {},
    "clean": {},
    "margin": {},
    "smooth": {"votes": 9},
    "fgws": {"per_class": 20, "attacks": "deepwordbug"},
    "wdr": {"per_class": 20, "attacks": "deepwordbug"},
    "textshield": {"per_class": 20, "attacks": "deepwordbug", "epochs": 2, "steps": 2},
}
