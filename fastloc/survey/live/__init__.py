"""Live scans from this device's Wi-Fi, and recording them in a survey file."""
