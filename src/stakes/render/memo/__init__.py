"""What the memo says, in any format, and the page that shows it."""
