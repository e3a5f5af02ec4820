"""Times one TextAttack recipe. Run by `against_textattack.py`, with the Python that has TextAttack installed."""

import json
import sys
import time
from pathlib import Path
from statistics import mean

import textattack
import torch
import transformers

name, rows_file, recipe, padding, seed = sys.argv[1:]


class Unpadded(textattack.models.wrappers.HuggingFaceModelWrapper):
    """TextAttack pads every batch to the model's whole window. This pads to the batch's longest text."""

    @torch.no_grad()
    def __call__(self, texts):
        inputs = self.tokenizer(texts, padding="longest", truncation=True, return_tensors="pt")
        return self.model(**inputs.to(self.model.device)).logits


model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
wrapper = Unpadded if padding == "fixed" else textattack.models.wrappers.HuggingFaceModelWrapper
recipes = {"pwws": textattack.attack_recipes.PWWSRen2019, "deepwordbug": textattack.attack_recipes.DeepWordBugGao2018}
attack = recipes[recipe].build(wrapper(model, transformers.AutoTokenizer.from_pretrained(name)))
classes = {label.lower(): index for index, label in model.config.id2label.items()}
rows = [json.loads(line) for line in Path(rows_file).read_text().splitlines()]

textattack.shared.utils.set_seed(int(seed))
attack.attack("a fine film", 1)  # WordNet loads here, off the clock
start = time.perf_counter()
results = [attack.attack(row["text"], classes[row["label"].lower()]) for row in rows]
seconds = time.perf_counter() - start

kinds = textattack.attack_results
attacked = [result for result in results if not isinstance(result, kinds.SkippedAttackResult)]
figures = {
    "examples": len(rows),
    "attack_success_rate": mean(isinstance(result, kinds.SuccessfulAttackResult) for result in attacked),
    "mean_queries": mean(result.num_queries for result in attacked),
    "seconds": seconds,
    "transformers": transformers.__version__,
}
print(json.dumps(figures))
