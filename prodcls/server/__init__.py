"""The way in over HTTP: `serve`, and the page of `review`."""
