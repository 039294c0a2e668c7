"""The Hotwash service. Everything under this package is internal and may change in any release."""
