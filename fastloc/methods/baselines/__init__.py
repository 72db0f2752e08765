"""The standard methods of the field, each in a module of its own."""
