"""The kinds of member: each turns products into probabilities over the taxonomy."""
