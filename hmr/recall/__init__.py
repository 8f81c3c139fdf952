"""Finding memories: filters, reading the query, candidates, ranking and packing the reply."""
