"""A campaign of model-written sentences and simulated votes, for trying the product."""
