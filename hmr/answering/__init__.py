"""Answers a question with exact quotes, or not at all."""
