"""`bulletin`: one page on what is happening, unusual, growing and coming next."""
