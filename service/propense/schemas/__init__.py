"""The shapes that the layers share. Each option is defined once, here."""
