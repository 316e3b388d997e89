"""A model as one SavedModel, for TensorFlow Serving."""
