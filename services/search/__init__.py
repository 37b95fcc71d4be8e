"""The keyword and vector index, for articles and tickets."""
