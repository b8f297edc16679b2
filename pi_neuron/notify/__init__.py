"""Alerts through Apprise. Imported only with a [notify] table."""
