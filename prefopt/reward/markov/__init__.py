"""Whether a Markov reward can express an order, and with how few components."""
