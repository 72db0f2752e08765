"""What every other package needs: errors, argument checks, array types, files and progress."""
