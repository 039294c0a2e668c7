"""What Hotwash is compared with."""
