"""The paper's model: representations, heads and the dynamic masked softmax."""
