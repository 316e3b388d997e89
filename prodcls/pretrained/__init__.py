"""Pretrained encoders: the hub, tokenizers, and a folder for each family."""
