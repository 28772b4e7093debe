# Skills that run back to back, such as a pick and its place.
string subgoal_id
string text
string status  # pending, active, done, skipped or replaced
string origin  # nominal, repair or clearing
string trigger_event_id  # the event that made a repair necessary
bool counted  # doing it twice is an error, so it is never repeated blindly
string reveals_id  # an entity that must be in sight afterwards
uint32 skills_done
uint32 failures
Skill[] skills
