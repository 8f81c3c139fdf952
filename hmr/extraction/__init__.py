"""Text in, statements and verdicts out. Nothing here touches a store."""
