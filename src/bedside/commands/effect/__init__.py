"""`bedside effect`: does the treatment work?"""
