"""General-purpose learners for tables of numbers. They contain nothing specific to Wi-Fi."""
