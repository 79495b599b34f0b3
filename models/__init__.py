"""The locator, the verifiers, their shipped weights and their training."""
