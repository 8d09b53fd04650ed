"""The second stage: augmented examples, and the frozen encoder's features of them."""
