# One change that an event asserts.
Proposition fact
string before  # true, false or unknown; recorded, not checked
string after  # true, false or unknown
float64 confidence  # the source's score in [0, 1], not a probability
bool direct
bool evidence_required
