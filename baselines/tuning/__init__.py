"""A learner as a target of the configurators."""
