"""A module for each subcommand, with the same name."""
