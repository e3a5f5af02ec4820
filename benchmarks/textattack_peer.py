"""Times one TextAttack recipe, text by text. `speed.py` runs it with the Python that has TextAttack installed."""

import json
import pickle
import sys
import time
from pathlib import Path

import nltk
import textattack
import torch
import transformers

nltk.download = lambda *_, **__: True  # the corpora are installed, and PWWS would ask for one again each time
victim, rows_file, recipe = sys.argv[1:]
wrappers = textattack.models.wrappers


class Unpadded(wrappers.HuggingFaceModelWrapper):
    """TextAttack pads every batch to the model's whole window. This pads to the batch's longest text."""

    @torch.no_grad()
    def __call__(self, texts):
        inputs = self.tokenizer(texts, padding="longest", truncation=True, return_tensors="pt")
        return self.model(**inputs.to(self.model.device)).logits


class Pipeline(wrappers.ModelWrapper):
    """TextAttack's own wrapper for scikit-learn makes the features dense, which would only slow it."""

    def __init__(self, model):
        self.model = model

    def __call__(self, texts):
        return self.model.predict_proba(texts)


if victim.endswith(".pickle"):
    wrapper = Pipeline(pickle.loads(Path(victim).read_bytes()))
    classes = {label.lower(): index for index, label in enumerate(wrapper.model.classes_)}
else:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(victim).eval()
    wrapper = Unpadded(model, transformers.AutoTokenizer.from_pretrained(victim))
    classes = {label.lower(): index for index, label in model.config.id2label.items()}
recipes = {"pwws": textattack.attack_recipes.PWWSRen2019, "deepwordbug": textattack.attack_recipes.DeepWordBugGao2018}
attack = recipes[recipe].build(wrapper)
outcomes = {
    textattack.attack_results.SuccessfulAttackResult: "fooled",
    textattack.attack_results.FailedAttackResult: "survived",
    textattack.attack_results.SkippedAttackResult: "misclassified",
}

textattack.shared.utils.set_seed(0)
attack.attack("a fine film", 1)  # WordNet loads here, off the clock
records = []
for row in map(json.loads, Path(rows_file).read_text().splitlines()):
    start = time.perf_counter()
    result = attack.attack(row["text"], classes[row["label"].lower()])
    seconds = time.perf_counter() - start
    records.append({"outcome": outcomes[type(result)], "queries": result.num_queries, "seconds": seconds})
versions = {"torch": torch.__version__, "transformers": transformers.__version__}
print(json.dumps({"records": records, "versions": versions}))
