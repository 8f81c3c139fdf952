"""Draws facts from plain English, and notices when one replaces another."""
