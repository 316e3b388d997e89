"""MPNet (Song et al., 2020): BERT's layers, with a bias for the distance between two tokens."""
