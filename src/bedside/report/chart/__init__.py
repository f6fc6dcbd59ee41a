"""Charts as outlines and lines of text, laid out by arithmetic.

Methods have matplotlib's names and, as far as they go, its meanings. Lengths are in points from
the lower left corner of the canvas.
"""
