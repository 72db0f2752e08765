"""General learners that know nothing of Wi-Fi."""
