"""How a small model calls tools. `reader.py` is the place to start.

`slots.py` and `alignment.py` stand apart: they are the classifiers that read Analyze's questions.
"""
