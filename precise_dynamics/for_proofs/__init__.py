"""All that `proofs_check` may use of this package, beside its public names.

The import contract keeps it to these four lists, so anything else can change without a look at
`proofs_check`. They are no interface for users.
"""
