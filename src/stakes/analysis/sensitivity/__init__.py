"""What other costs would change."""
