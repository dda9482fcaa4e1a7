"""The configurators. `registry` names them."""
