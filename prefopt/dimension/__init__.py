"""How many objectives an order needs: its dimension, a realizer and a utility."""
