"""This package words the answer: what to do, what it saves, the work, how sure that is, and how far it holds."""
