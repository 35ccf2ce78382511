"""The test runners: `base.py` is what one offers, and `registry.py` lists them."""
