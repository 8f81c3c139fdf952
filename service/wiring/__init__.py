"""Connects agent hosts to HMR, and HMR to the login service manager."""
