"""Small models and data whose right answers are known in advance."""

import random
import re
import string

import numpy as np

import textward as tw

SST2_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CLASSES = ["negative", "positive"]
PRAISE = ["good", "great", "lovely", "superb", "funny"]
BLAME = ["bad", "awful", "dull", "boring", "poor"]
FILLER = ["the", "film", "story", "was", "and", "quite", "cast", "plot", "music", "ending", "really", "scene"]
WEIGHTS = dict.fromkeys(PRAISE, 1.0) | dict.fromkeys(BLAME, -1.0)


def keyword_logits(texts, weights=WEIGHTS, bias=-0.25):
    """A bag of words: the margin is a sum that can be worked out by hand."""
    joined = [text if isinstance(text, str) else " ".join(text) for text in texts]
    sums = [bias + sum(weights.get(word, 0) for word in re.findall(r"[\w']+", text.lower())) for text in joined]
    return np.array([[-total / 2, total / 2] for total in sums])


def keyword_model(weights=WEIGHTS, bias=-0.25, **options):
    return tw.wrap(lambda texts: keyword_logits(texts, weights, bias), CLASSES, **options)


class Spy:
    """A function model that remembers what it was sent."""

    def __init__(self, function=keyword_logits):
        self.function = function
        self.batches = []
        self.model = tw.wrap(self, CLASSES)

    def __call__(self, texts):
        self.batches.append(list(texts))
        return self.function(texts)

    @property
    def texts(self):
        return [text for batch in self.batches for text in batch]


def reviews(count, seed=0):
    """Distinct rows, each with one to three words that give its class away."""
    draw = random.Random(seed)
    rows = {}
    while len(rows) < count:
        label = CLASSES[len(rows) % 2]
        words = draw.choices(FILLER, k=draw.randint(4, 11))
        words += draw.choices(PRAISE if label == "positive" else BLAME, k=draw.randint(1, 3))
        draw.shuffle(words)
        rows[" ".join(words)] = label
    return list(rows.items())


def warning_codes(run):
    return {warning.code for warning in run.summary.warnings}


def folder_contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def save_tiny_model(folder, family="bert", *, head=True, **settings):
    """A randomly initialised Transformer with a real WordPiece tokenizer."""
    import torch
    import transformers

    letters = [*string.ascii_lowercase, *string.digits]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *PRAISE, *BLAME, *FILLER, *string.punctuation, *letters]
    vocabulary = {word: index for index, word in enumerate(words + [f"##{letter}" for letter in letters])}
    kind = transformers.BertTokenizer if family == "bert" else transformers.DistilBertTokenizer
    tokenizer = kind(vocab=vocabulary)
    if family != "bert":
        tokenizer.model_input_names = ["input_ids", "attention_mask"]
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 64}
    sizes["hidden_dim" if family == "distilbert" else "intermediate_size"] = 96
    names = {"id2label": dict(enumerate(CLASSES))} if head else {}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(vocabulary), pad_token_id=0, **sizes | names | settings
    )
    torch.manual_seed(0)
    (transformers.AutoModelForSequenceClassification if head else transformers.AutoModel).from_config(
        config
    ).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def plain_logits(folder, texts):
    """What transformers alone says, one text at a time."""
    import torch
    import transformers

    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = [(text,) if isinstance(text, str) else text for text in texts]
    with torch.no_grad():
        rows = [model(**tokenizer(*fields, truncation=True, return_tensors="pt")).logits[0] for fields in inputs]
    return torch.stack(rows).double().numpy()
