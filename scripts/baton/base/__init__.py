"""What every other package needs: errors, files, locks, text, words and processes."""
