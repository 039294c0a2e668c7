"""Import forecasts that were made elsewhere."""
