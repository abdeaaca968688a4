"""The layouts in which people keep tables of preferences. Each says how well a table fits it, and reads it."""
