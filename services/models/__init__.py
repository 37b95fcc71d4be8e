"""Language models, embeddings and the reranker, whoever provides them."""
