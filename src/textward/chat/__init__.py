"""Training a chat model to refuse jailbreak prompts, and measuring what is gained and lost."""
