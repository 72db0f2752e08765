"""What every other package needs: errors, limits, array types, files and progress."""
