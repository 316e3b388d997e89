"""BERT (Devlin et al., 2019), and encoders of its architecture such as MiniLM."""
