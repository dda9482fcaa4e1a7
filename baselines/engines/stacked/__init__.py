"""The fast engine: all heads of several seeds in one buffer, with the passes written out."""
