"""Preorders, their quotients by ties, and the basic algorithms on them."""
