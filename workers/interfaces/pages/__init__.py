"""HTML pages. They fetch nothing, and run no script."""
