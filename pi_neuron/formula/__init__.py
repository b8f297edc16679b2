"""The small language of conditions: its parser, its tree, and what can be worked out from a tree."""
