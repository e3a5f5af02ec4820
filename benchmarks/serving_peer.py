"""A `transformers` pipeline behind FastAPI, in both of the usual ways. Arguments: MODEL PORT."""

import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from transformers import pipeline

classify = pipeline("text-classification", model=sys.argv[1], device="cpu", top_k=None, truncation=True)
classify("a first text, so that the tokenizer is set up before threads share it")
app = FastAPI()


class Request(BaseModel):
    texts: list[str]


@app.post("/threads")
def in_threads(request: Request) -> list[dict]:
    rows = classify(request.texts, batch_size=len(request.texts))
    return [{"label": row[0]["label"], "scores": {entry["label"]: entry["score"] for entry in row}} for row in rows]


@app.post("/loop")
async def on_the_loop(request: Request) -> list[dict]:
    return in_threads(request)


uvicorn.run(app, port=int(sys.argv[2]), log_level="warning", access_log=False, timeout_keep_alive=75)
