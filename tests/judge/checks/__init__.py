"""A check takes a `Trial`. It returns if Circlet is right, and otherwise raises `Wrong`, `Refused` or `Unfit`."""
