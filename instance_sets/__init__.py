"""The instance sets of the CANDID paper. Data only; read with importlib.resources."""
