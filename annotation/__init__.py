"""The Django app: stored proteins, runs, reviews, and the pages, API and commands that reach them."""
