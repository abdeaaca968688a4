"""Tables of text cells, and the numbers in them."""
