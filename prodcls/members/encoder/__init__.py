"""The member that fine-tunes a pretrained encoder under the paper's heads."""
