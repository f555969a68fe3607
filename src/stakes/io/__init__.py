"""Files and frames in; typed columns and tallies out."""
