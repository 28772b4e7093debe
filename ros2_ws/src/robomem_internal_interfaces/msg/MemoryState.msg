uint64 revision
robomem_interfaces/Queue task
robomem_interfaces/Fact[] facts
TrackedEntity[] entities
string[] retired_ids
