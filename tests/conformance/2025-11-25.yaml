# The scenarios that are expected to fail.
server: []
