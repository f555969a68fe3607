"""This package reads any file or frame. Start at `reader`, which streams the wanted columns as typed batches."""
