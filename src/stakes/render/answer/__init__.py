"""The answer that a manager reads: what to do, what it saves, the work, whether that is sure, and how long it holds."""
