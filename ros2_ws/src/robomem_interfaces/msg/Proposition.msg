# A statement about one or two entities, such as inside(block_1, bowl_1).
string predicate
string[] arguments  # entity ids: the subject, then the object if there is one
