# Something that happened. docs/ros.md lists the kinds and their causes.
std_msgs/Header header

# Rises by one with each event, so a gap shows a loss.
uint64 number
string episode
uint32 attempt
float64 elapsed

string kind
string cause
string detail
# The subgoal that was being worked on.
string subgoal
Place place
