"""Reading and writing tables. Reading has three stages.

1. `find` locates the table, with `layout` for the delimiter and the header, and `rows` for the rest.
2. `grid` types the columns, with `cells` and `numbers`. `times` reads the time, with `dates` and `local_time`.
3. `reader` binds names to the columns, after `series` or `sparse` has given every row a value in each.
"""
