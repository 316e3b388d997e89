"""XLM-RoBERTa (Conneau et al., 2020): BERT's layers, with a tokenizer for 100 languages."""
