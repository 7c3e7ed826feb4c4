"""The calls to a model, and what is made of them."""
