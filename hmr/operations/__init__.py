"""A file for each thing that a user can do, and the pipeline that every write takes."""
