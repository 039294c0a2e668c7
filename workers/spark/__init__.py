"""What runs after each completed goal."""
