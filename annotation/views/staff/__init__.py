"""The pages through which people change things: log-in, feedback, review and administration."""
