"""The processes: a supervisor, and under it the loop, the API, the slow sensors and the alerts."""
