"""The least weight of comparisons to drop so that the rest form an order."""
