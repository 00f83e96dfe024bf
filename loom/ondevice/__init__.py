"""The small models that run on this machine: an embedder, a reranker, a reader and a claim checker."""
