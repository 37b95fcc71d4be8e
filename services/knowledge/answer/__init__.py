"""From a request and the passages found for it to an answer. `chain.py` is the way in."""
