"""Saving, editing, erasing and tidying memories."""
