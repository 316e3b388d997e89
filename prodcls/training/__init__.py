"""Fine-tuning: batches, the step, the loop, resuming and distribution."""
