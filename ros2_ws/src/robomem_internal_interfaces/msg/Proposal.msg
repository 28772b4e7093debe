string gate
robomem_interfaces/Event event
Observation[] observations
Measurement[] measurements
EvidenceFrame[] frames
Verdict[<=1] verdict
