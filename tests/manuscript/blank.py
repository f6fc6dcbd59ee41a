"""A figure's files, for tests that need not wait for drawing."""

import io

from PIL import Image

Image.new("1", (4, 3)).save(_png := io.BytesIO(), "png")
BLANK = {"svg": b"<svg/>", "pdf": b"", "png": _png.getvalue()}
