"""The Markov reward whose returns come nearest to a utility that fits the order."""
