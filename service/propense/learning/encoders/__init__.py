"""From rows of numbers and category codes to the features that a network reads."""
