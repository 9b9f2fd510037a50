"""Curators' decisions and external feedback."""
