"""Cutting recordings into actions."""
