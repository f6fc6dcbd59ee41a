"""Formulas as users type them. They are parsed, and never run as code."""
