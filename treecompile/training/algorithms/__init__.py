"""The algorithms that grow and prune trees: CART, random forests, boosting, ID3 and C4.5."""
