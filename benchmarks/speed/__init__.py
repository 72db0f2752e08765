"""Time and memory, measured side by side with other tools."""
