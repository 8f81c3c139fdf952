"""Plain text: words, sentences, dates, names and masking."""
