"""What is kept for each agent."""
