"""`hotwash sessions`: learn from the transcripts that coding agents have left."""
