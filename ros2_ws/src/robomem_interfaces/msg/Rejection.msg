# A proposal that a gate turned down. It is kept outside the ledger.
builtin_interfaces/Time stamp
string gate
string check  # the short name of the check that failed
string reason
Event event  # as proposed
